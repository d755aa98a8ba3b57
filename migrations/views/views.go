// Package views holds the SQL views, one in each file, and the rules that several of them share, in rules/.
//
// A file begins with the view's page of the manual, as comments: what a row is, its group, and a line for each column.
// The rest is its query, as a Go template. A view that finds a kind of finding also defines the templates
// that rules/finding.sql describes.
package views

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

//go:embed *.sql rules/*.sql
var files embed.FS

// SumStep is the time that a row of stored_half_hours sums up.
const SumStep = 30 * time.Minute

// Groups are the manual's chapters, in its order.
var Groups = []string{"runs", "nodes", "findings", "warnings", "deploys", "detections"}

// View is one view, with its description in Markdown.
type View struct {
	Name, Group, About string
	// Parameters is empty for a plain view.
	Parameters []string
	// Columns ends with those of the view Base, but for the first, which is their common key.
	Columns []Column
	Base    string
	SQL     string

	source *template.Template
}

// Column is a column of a [View].
type Column struct{ Name, Type, About string }

// Rules returns the shared rules, to which other SQL can be added as templates that use them.
func Rules() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"runID":              RunID,
		"reasonsOfCode":      func() string { return "('" + strings.Join(reasons.OfCode(), "', '") + "')" },
		"tooManyErrors":      func() string { return reasons.TooManyErrors },
		"remediesOfWarnings": remediesOfWarnings,
		"defaultInterval":    func() int { return int(run.DefaultInterval.Seconds()) },
		"clockTolerance":     func() int { return int(run.ClockTolerance.Seconds()) },
	}).ParseFS(files, "rules/*.sql"))
}

// remediesOfWarnings spells two arrays: the reasons, and the remedy of each.
func remediesOfWarnings() string {
	var names, remedies []string
	for _, reason := range reasons.OfWarnings() {
		names, remedies = append(names, reason.Name), append(remedies, reason.Remedy)
	}
	return store.List(names) + ", " + store.List(remedies)
}

// Rule returns the SQL of a shared rule, for a query that is put together in Go. Some rules take SQL as an argument.
func Rule(name string, argument ...string) string {
	return sharedRules().render(name, strings.Join(argument, ""))
}

var sharedRules = sync.OnceValue(func() View { return View{source: Rules()} })

// RunID spells in SQL what [run.ID.String] does in Go. A released migration uses it too, so it must not change.
func RunID(second, hash, certname string) string {
	return fmt.Sprintf("concat(formatDateTime(%s, '%%Y%%m%%dT%%H%%i%%SZ'), '-', leftPad(lower(hex(%s)), 8, '0'), '-', %s)", second, hash, certname)
}

// All returns the views in the manual's order. It panics on a mistake in a file, which any test would show.
var All = sync.OnceValue(func() []View {
	all := slices.Clone(described())
	for i := range all {
		all[i].SQL = all[i].render(all[i].Name, scope{Detections: Detections()})
		all[i].Parameters = parametersOf(all[i].SQL)
		if all[i].Base != "" {
			all[i].Columns = slices.Concat(all[i].Columns, named(all[i].Base).Columns[1:])
		}
	}
	return all
})

var described = sync.OnceValue(func() (all []View) {
	names, _ := fs.Glob(files, "*.sql")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		all = append(all, parse(strings.TrimSuffix(name, ".sql"), string(content)))
	}
	// A group begins with the view that it is named after.
	rank := func(v View) string {
		return fmt.Sprint(slices.Index(Groups, v.Group), v.Name != v.Group, v.Name)
	}
	slices.SortFunc(all, func(a, b View) int { return cmp.Compare(rank(a), rank(b)) })
	return all
})

func named(name string) View {
	all := described()
	return all[slices.IndexFunc(all, func(v View) bool { return v.Name == name })]
}

func parse(name, content string) View {
	head, query, _ := strings.Cut(content, "\n\n")
	v := View{Name: name, source: template.Must(Rules().New(name).Parse(query))}
	for line := range strings.Lines(head) {
		line = strings.TrimSpace(strings.TrimPrefix(line, "--"))
		if group, ok := strings.CutPrefix(line, "Group: "); ok {
			v.Group = group
		} else if base, ok := strings.CutPrefix(line, "Also the columns of: "); ok {
			v.Base = base
		} else if column, ok := strings.CutPrefix(line, "| "); ok {
			cells := strings.SplitN(column, " | ", 3)
			v.Columns = append(v.Columns, Column{cells[0], cells[1], cells[2]})
		} else {
			v.About = strings.TrimSpace(v.About + " " + line)
		}
	}
	return v
}

// render returns nothing for a template that the file does not define.
func (v View) render(name string, given any) string {
	var text strings.Builder
	if v.source.Lookup(name) != nil {
		if err := v.source.ExecuteTemplate(&text, name, given); err != nil {
			panic(err)
		}
	}
	return strings.TrimSpace(text.String())
}

var parameter = regexp.MustCompile(`\{(\w+):`)

// parametersOf puts the range first.
func parametersOf(query string) (names []string) {
	for _, match := range parameter.FindAllStringSubmatch(query, -1) {
		names = append(names, match[1])
	}
	rank := func(name string) string { return fmt.Sprint(name != "since", name != "until", name) }
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return slices.Compact(names)
}

// Digest changes with any view's file.
var Digest = sync.OnceValue(func() string {
	sum := sha256.New()
	for _, v := range All() {
		fmt.Fprintln(sum, v.Name, v.Columns, v.SQL)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
})
