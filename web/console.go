package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/docs"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli/table"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/migrations/views"
)

// shownRows is how much of a result the page holds. A download has it all.
const shownRows = 500

// schema is what the console shows beside a query.
type schema struct {
	Views    []view         `json:"views"`
	Examples []docs.Example `json:"examples"`
}

type view struct {
	Name string `json:"name"`
	// Parameters lists their names, and is empty for a plain view.
	Parameters string       `json:"parameters"`
	Comment    string       `json:"comment"`
	Columns    []viewColumn `json:"columns"`
}

type viewColumn struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment"`
}

var readSchema = sync.OnceValue(func() schema {
	s := schema{Examples: docs.Examples()}
	for _, v := range views.All() {
		shown := view{Name: v.Name, Parameters: strings.Join(v.Parameters, ", "), Comment: human.WithoutMarkdown(v.About)}
		for _, column := range v.Columns {
			shown.Columns = append(shown.Columns, viewColumn{column.Name, column.Type, human.WithoutMarkdown(column.About)})
		}
		s.Views = append(s.Views, shown)
	}
	return s
})

func (s *site) schema(c echo.Context) error {
	if err := newVisit(c).check(); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, readSchema())
}

type consolePage struct {
	schema
	Query string
	// Off says why no query can be run, and Error why this one failed.
	Off, Error string
	// Held is for a link from another site, which could learn something from the time that its query takes.
	Held bool

	Result  *api.SQLResult
	Cells   [][]string
	Seconds float64
}

func (*consolePage) title() string { return "SQL" }

// Link returns the page of the run or node in a cell, if it holds one.
func (p *consolePage) Link(column int, cell string) string {
	name := p.Result.Columns[column].Name
	switch {
	case cell == "" || cell == "NULL":
	case name == "certname":
		return nodeURL(cell)
	case strings.HasSuffix(name, "run_id"):
		return runURL(cell)
	}
	return ""
}

func (s *site) console(c echo.Context) error {
	v := newVisit(c)
	p := &consolePage{schema: readSchema(), Query: v.text("q")}
	format := v.oneOf("format", "json", "csv")
	if slip := v.takeSlip("q"); slip != "" {
		p.Query, p.Error = v.QueryParam("q"), slip+" A longer query can go by runtrail sql."
		return s.render(v, http.StatusBadRequest, "sql", p)
	}
	if err := v.check(); err != nil {
		return err
	}
	if s.SQLReader == nil {
		p.Off = s.SQLOff
	}
	p.Held = p.Query != "" && isFromOtherSite(c.Request())
	if p.Query == "" || p.Off != "" || p.Held {
		return s.render(v, http.StatusOK, "sql", p)
	}

	began := time.Now()
	result, err := s.ask(c, p.Query)
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		p.Error = fmt.Sprint(refusal.Message)
		if format != "" { // Or a script would save this page for its result.
			return s.render(v, refusal.Code, "sql", p)
		}
		return s.render(v, http.StatusOK, "sql", p)
	} else if err != nil {
		return err
	}
	if format != "" {
		name := "runtrail"
		if result.Truncated {
			name = fmt.Sprintf("runtrail-first-%d-rows", len(result.Rows))
		}
		c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="%s.%s"`, name, format))
		return send(c, result, format)
	}
	p.Result, p.Seconds = &result, time.Since(began).Seconds()
	p.Cells = table.Cells(api.SQLResult{Columns: result.Columns, Rows: result.Rows[:min(shownRows, len(result.Rows))]})[1:]
	return s.render(v, http.StatusOK, "sql", p)
}
