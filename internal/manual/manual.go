// Package manual reads the examples and the views' columns out of the manual's pages.
package manual

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/runtrail/runtrail/docs"
)

// Example is a question, and the query that answers it.
type Example struct {
	Question string `json:"question"`
	SQL      string `json:"sql"`
}

// View is one of the documented views.
type View struct {
	Name string `json:"name"`
	// Parameters lists their names, and is empty for a plain view.
	Parameters string   `json:"parameters"`
	Comment    string   `json:"comment"`
	Columns    []Column `json:"columns"`
}

// Column is a column of a [View].
type Column struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment"`
}

var (
	examplePattern = regexp.MustCompile("(?ms)^### ([^\n]+)\n.*?^```sql\n(.*?)\n```")
	viewPattern    = regexp.MustCompile(`(?ms)^### (\w+)(?:\(([^)]*)\))?\n\n(.*?)\n\n((?:\|[^\n]*\n)+)`)
	columnPattern  = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (.*?) \\| (.*) \\|$")
	sharedPattern  = regexp.MustCompile("The other columns are those of `(\\w+)`")
	markup         = regexp.MustCompile("`|\\[([^]]*)\\]\\([^)]*\\)")
)

// Examples returns the cookbook's queries, in its order.
var Examples = sync.OnceValue(func() (examples []Example) {
	for _, found := range examplePattern.FindAllStringSubmatch(docs.Cookbook, -1) {
		examples = append(examples, Example{plain(found[1]), found[2]})
	}
	return examples
})

// Views returns the documented views, in the manual's order.
var Views = sync.OnceValue(func() (views []View) {
	for _, found := range viewPattern.FindAllStringSubmatch(docs.Views, -1) {
		view := View{Name: found[1], Parameters: found[2], Comment: plain(found[3])}
		for _, row := range columnPattern.FindAllStringSubmatch(found[4], -1) {
			view.Columns = append(view.Columns, Column{row[1], row[2], plain(row[3])})
		}
		if shared := sharedPattern.FindStringSubmatch(found[3]); shared != nil {
			base := views[slices.IndexFunc(views, func(earlier View) bool { return earlier.Name == shared[1] })]
			view.Columns = append(view.Columns, base.Columns[1:]...) // Both begin with their key.
		}
		views = append(views, view)
	}
	return views
})

func plain(markdown string) string {
	return strings.ReplaceAll(markup.ReplaceAllString(markdown, "$1"), "\n", " ")
}
