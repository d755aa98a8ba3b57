package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"html/template"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/query"
)

// choices has the values that a form offers for a parameter.
var choices = map[string][]string{
	"range":       rangeChoices,
	"status":      {"failed", "changed", "unchanged", "unknown"},
	"finding":     explain.Kinds,
	"fallback":    diagnose.Fallbacks,
	"impact":      diagnose.Impacts,
	"cause":       puppetmsg.Causes,
	"state":       query.States,
	"health":      query.Healths,
	"outcome":     query.WindowOutcomes,
	"change":      query.ChangeKinds,
	"level":       levels[1:],
	"noop":        query.Noops,
	"kind":        diagnose.WarningKinds,
	"left_behind": query.LeftBehind,
}

var templateFuncs = template.FuncMap{
	"number":   human.Number[uint64],
	"count":    human.Count[uint64],
	"length":   func(n int) uint64 { return uint64(n) },
	"seconds":  human.Seconds,
	"percent":  human.Percent,
	"join":     strings.Join,
	"list":     func(texts ...string) []string { return texts },
	"words":    human.Words,
	"prose":    human.List,
	"commands": func(remedy string) []string { return strings.Split(remedy, "`") },
	"odd":      func(i int) bool { return i%2 == 1 },
	"inAMonth": inAMonth,
	"ago":      ago,
	"skew":     skew,
	"path":     environmentPath,
	"labelTerm": func(name, value string) string {
		return name + "=" + strings.NewReplacer("=", "?", ",", "?").Replace(value)
	},
	"skipped":    func(count *uint32) bool { return count != nil && *count > 0 },
	"positive":   func(f *float64) bool { return f != nil && *f > 0 },
	"choices":    func(name string) []string { return choices[name] },
	"nodeURL":    nodeURL,
	"runURL":     runURL,
	"consoleURL": consoleURL,
	"deployURL":  deployURL,
	"commitURL":  commitURL,
	"problemsOf": func(commit string, problems []deployProblem) problemsAt { return problemsAt{commit, problems} },
	"pathIn":     query.PathIn,
	"abridged":   abridged,
	"address":    func(path string, pairs ...string) string { return address(path, nil, pairs...) },
	"timeParam":  timeParam,
	"at":         func(percent float64) string { return fmt.Sprintf("%.2f%%", percent) },
	"series":     func(class, texture string) series { return series{Class: class, Texture: texture} },
	"asset":      assetURL,
}

// funcs has what depends on the viewer's address, rights and zone.
func (v *visit) funcs(guard *access.Guard, git gitHost) template.FuncMap {
	format := func(layout string) func(time.Time) string {
		return func(t time.Time) string { return t.In(v.zone).Format(layout) }
	}
	return template.FuncMap{
		"visitor":       func() string { return v.visitor().Name },
		"mayAdminister": func() bool { return v.visitor().HasAny(access.Admin) },
		"whyNoAdmin":    func() string { return guard.WhyNoAdmin(v.visitor()) },
		"gitCommit":     git.commit,
		"gitManifest":   git.manifest,
		"here":          v.here,
		"lineURL":       v.lineURL,
		"during":        v.during,
		"elsewhere":     v.elsewhere,
		"kept":          v.kept,
		"param":         func(name string) string { return v.params.Get(name) },
		"params":        func(name string) []string { return v.params[name] },
		"zone":          func() string { return v.zone.String() },
		"datetime":      format(time.DateTime),
		"zoned":         format("2006-01-02 15:04:05 MST"),
		"minute":        format("Jan 2 15:04"),
		"date":          format(time.DateOnly),
		"clock":         format("15:04:05.000"),
		"typed":         v.typed,
		"countedRuns":   v.countedRuns,
		"slip":          v.takeSlip,
		"slips":         v.untoldSlips,
		"wrong":         func(name string) bool { return v.slips[name] != "" },
		"slipped":       func() bool { return v.mistake != nil },
	}
}

var pages = sync.OnceValue(func() map[string]pageTemplate {
	return parsePages("overview", "findings", "warnings", "run_time", "nodes", "node", "runs", "run", "deploys", "deploy", "changes", "window", "alerts", "delivery", "sql", "erase", "error")
})

// pageTemplate has a few copies of a page's template. Each serves one visit at a time, with that visit's functions.
// A new copy for each visit would be escaped anew, which takes far longer.
type pageTemplate chan *template.Template

const templateCopies = 4

func parsePages(names ...string) map[string]pageTemplate {
	parsed := map[string]pageTemplate{}
	for _, name := range names {
		page := template.Must(template.New("layout.html").Funcs(templateFuncs).Funcs((&visit{}).funcs(nil, "")).
			ParseFS(assets, "templates/layout.html", "templates/parts/*.html", "templates/"+name+".html"))
		parsed[name] = make(pageTemplate, templateCopies)
		for range templateCopies {
			parsed[name] <- template.Must(page.Clone())
		}
	}
	return parsed
}

func (copies pageTemplate) fill(funcs template.FuncMap, frame layout) ([]byte, error) {
	own := <-copies
	defer func() { copies <- own }()
	var html bytes.Buffer
	err := own.Funcs(funcs).Execute(&html, frame)
	return html.Bytes(), err
}

// layout is what every page's frame needs. Page goes to the page's own template.
type layout struct {
	Name, Title string
	Simulated   bool
	// Filling is the share of the demo's history that is stored, until that is all.
	Filling *float64
	// Firing counts the alerts. Slipped shows only the page's form, with the mistakes in what was asked for.
	Firing          uint64
	Slipped         bool
	Mistakes        []error
	AcceptedMistake error
	Page            page
}

func (s *site) render(v *visit, status int, name string, shown page) error {
	frame := layout{Name: name, Title: shown.title(), Simulated: s.Simulated, Slipped: len(v.untoldSlips()) > 0, AcceptedMistake: s.AcceptedMistake(), Page: shown}
	for _, rule := range s.Alerts.Firing() {
		frame.Firing += rule.Alerts
	}
	if s.Simulating != nil && s.Simulating() < 1 {
		frame.Filling = new(s.Simulating())
	}
	if v.visitor().HasAny(access.Admin) {
		frame.Mistakes = s.Mistakes()
	}
	html, err := pages()[name].fill(v.funcs(s.Guard, gitHost(s.GitURL)), frame)
	if err != nil {
		return err
	}
	return v.HTMLBlob(status, html)
}

// assetURL changes with the file, so that no browser keeps an old one after an upgrade.
func assetURL(name string) (string, error) {
	content, err := fs.ReadFile(assets, "static/"+name)
	sum := sha256.Sum256(content)
	return fmt.Sprintf("/static/%s?v=%x", name, sum[:4]), err
}

func share(part, whole uint64) float64 { return float64(part) / float64(max(whole, 1)) }

func roughly(length time.Duration) string {
	switch {
	case length < time.Hour:
		return fmt.Sprintf("%d min", int(length.Minutes()))
	case length < 2*day:
		return fmt.Sprintf("%d h", int(length.Hours()))
	}
	return human.Count(int(length/day), "day")
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -run.ClockTolerance:
		return roughly(-age) + " from now"
	case age < time.Minute:
		return "just now"
	default:
		return roughly(age) + " ago"
	}
}

func skew(seconds int64) string {
	off := (time.Duration(seconds) * time.Second).Round(time.Minute)
	if off < 0 {
		return roughly(-off) + " behind"
	}
	return roughly(off) + " ahead"
}
