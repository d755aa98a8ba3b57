package web

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/human"
)

var templateFuncs = template.FuncMap{
	"number":   human.Number[uint64],
	"count":    human.Count[int],
	"seconds":  human.Seconds,
	"percent":  percent,
	"join":     strings.Join,
	"words":    words,
	"ago":      ago,
	"datetime": func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"clock":    func(t time.Time) string { return t.UTC().Format("15:04:05.000") },
	"nodeURL":  func(certname string) string { return "/nodes/" + url.PathEscape(certname) },
	"runURL":   func(id string) string { return "/runs/" + url.PathEscape(id) },
}

var pages = parsePages("overview", "welcome", "nodes", "node", "run", "error")

func parsePages(names ...string) map[string]*template.Template {
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[name] = template.Must(template.New("layout.html").Funcs(templateFuncs).
			ParseFS(assets, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
	return parsed
}

// layout is what every page's frame needs. Page goes to the page's own template.
type layout struct {
	Name, Title string
	Simulated   bool
	Page        any
}

func (s *site) render(c echo.Context, status int, name, title string, page any) error {
	var html bytes.Buffer
	if err := pages[name].Execute(&html, layout{name, title, s.Simulated, page}); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

var wording = map[string]string{
	"enc":       "classifier",
	"dns":       "DNS",
	"hiera_key": "Hiera key",
}

// words turns a name from the views into what a page calls it.
func words(name string) string {
	return cmp.Or(wording[name], strings.ReplaceAll(name, "_", " "))
}

func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -time.Minute:
		return "in the future"
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 2*day:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(age/day))
	}
}
