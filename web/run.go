package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

type runPage struct {
	Run query.Run `json:"run"`
	query.Neighbours
	Timeline     []phase                `json:"timeline"`
	Failures     []failure              `json:"failures"`
	Explanations []explanation          `json:"explanations"`
	Comparison   *comparison            `json:"since_last_good_run"`
	Resources    result[diagnose.Event] `json:"resources"`
	Log          result[query.LogLine]  `json:"log"`
	Compiles     result[query.Compile]  `json:"compiles"`
	// NextLine and NextResource begin the next pages of those two lists, or are 0. ResourceRows counts all of the first.
	NextLine     uint32 `json:"next_line"`
	NextResource int    `json:"next_resource"`
	ResourceRows uint64 `json:"resource_rows"`

	// LacksUnchanged means that the report seems to have timed only the resources that changed, failed or were skipped.
	LacksUnchanged bool       `json:"-"`
	LogGroups      []logGroup `json:"-"`
	SQL            string     `json:"-"`
}

type failure struct {
	explain.Failure
	ProblemID string `json:"problem_id"`
}

type explanation struct {
	explain.Explanation
	ProblemID string `json:"problem_id"`
	// OtherRunID is the run that this one was held against.
	OtherRunID string `json:"other_run_id"`

	Lines []query.LogLine `json:"-"`
}

func (p *runPage) title() string { return "Run of " + p.Run.Certname }

// noticeable is the least time to speak of, in seconds.
const noticeable = 0.01

// Slowest leaves out the resources that took less.
func (p *runPage) Slowest() []string {
	if quick := slices.IndexFunc(p.Run.SlowestSeconds, func(seconds float64) bool { return seconds < noticeable }); quick >= 0 {
		return p.Run.SlowestResources[:quick]
	}
	return p.Run.SlowestResources
}

// timedType is a type of resource, and the time of all that the run had of it.
type timedType struct {
	Name    string
	Seconds float64
}

// SlowestTypes has up to ten.
func (p *runPage) SlowestTypes() []timedType {
	types := only(timedTypes(p.Run.Timings), func(t timedType) bool { return t.Seconds >= noticeable })
	return types[:min(len(types), 10)]
}

// timedTypes has the slowest first.
func timedTypes(timings map[string]float64) (types []timedType) {
	for name, seconds := range timings {
		if query.IsResourceType(name) {
			types = append(types, timedType{name, seconds})
		}
	}
	slices.SortFunc(types, func(a, b timedType) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name))
	})
	return types
}

func lacksUnchanged(r query.Run, events []diagnose.Event) bool {
	if r.ResourcesTotal == nil || r.Input != diagnose.InputReport {
		return false
	}
	quiet := only(r.SlowestResources, func(resource string) bool {
		return !slices.ContainsFunc(events, func(e diagnose.Event) bool { return e.Subject == resource })
	})
	return len(r.SlowestResources) < int(*r.ResourcesTotal) && len(quiet) <= int(*cmp.Or(r.ResourcesSkipped, new(uint32(0))))
}

func (s *site) run(v *visit) (*runPage, error) {
	level, unfolded := v.oneOf("level", choices["level"]...), v.flag("all_lines")
	fromLine, fromResource := v.place("from_line"), v.place("from_resource")
	if err := v.check(); err != nil {
		return nil, err
	}
	id, err := run.ParseID(v.rest())
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusNotFound, err.Error()+".")
	}
	if err := s.runReads.Acquire(v.Request().Context(), 1); err != nil {
		return nil, err
	}
	defer s.runReads.Release(1)
	detail, err := query.ReadRun(v.Request().Context(), s.DB, id)
	if errors.Is(err, query.ErrNotFound) {
		return nil, echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("The run %s is not stored. It may be past the retention, still on its way, or a logged run that its report has replaced.", id))
	} else if err != nil {
		return nil, err
	}

	failures := explain.Failures(&diagnose.Diagnosis{Summary: detail.Summary, Events: detail.Events})
	p := &runPage{
		Failures: []failure{},
		Run:      detail.Run, Neighbours: detail.Neighbours, SQL: query.RunsByID(id).SQL,
		Timeline: newTimeline(detail), Explanations: explanationsOf(detail, failures), Comparison: compare(id, detail),
		Resources: result[diagnose.Event]{
			only(detail.Events, func(e diagnose.Event) bool { return strings.HasPrefix(e.Type, "resource_") }), query.Events(id).SQL,
		},
		Log: result[query.LogLine]{only(detail.Log, func(line query.LogLine) bool { return atLeast(line.Level, level) }), query.Log(id).SQL},
	}
	p.Compiles = result[query.Compile]{detail.Compiles, query.CompilesOf(id).SQL}
	for _, one := range failures {
		shown := failure{Failure: one}
		if i := slices.IndexFunc(detail.Symptoms, func(s query.Symptom) bool { return s.Kind == diagnose.KindError && s.Subject == one.Subject }); i >= 0 {
			shown.ProblemID = detail.Symptoms[i].ProblemID
		}
		p.Failures = append(p.Failures, shown)
	}
	for _, symptom := range detail.Symptoms {
		if symptom.Kind != diagnose.KindError && !slices.Contains(p.Run.Findings, symptom.Kind) {
			p.Run.Findings = append(p.Run.Findings, symptom.Kind)
		}
		if symptom.Seconds != nil {
			p.Run.ChurnSeconds = symptom.Seconds
		}
	}
	p.LacksUnchanged = lacksUnchanged(p.Run, detail.Events)
	v.firstLines = uint32(len(pageOf(detail.Log, linesOnPage, longestText, textsOfLine)))
	p.cutDown(fromLine, fromResource)
	p.LogGroups = groupLog(p.Log.Rows, detail.Events, p.Explanations, unfolded)
	return p, nil
}

// explanationsOf adds what only other runs show to the run's own findings.
func explanationsOf(detail query.RunDetail, failures []explain.Failure) []explanation {
	summary := &detail.Summary
	all := explain.Run(summary, detail.Events)
	for _, churn := range detail.Churn {
		if churn.AcrossRuns {
			all = append(all, explain.ChurnAcrossRuns(summary, churn.PluginsRestored, churn.Seconds))
		}
	}
	for _, flapping := range detail.Flapping {
		all = append(all, explain.Flapping(summary, flapping.Environments, flapping.AcrossRuns))
	}
	symptoms := map[diagnose.Kind]query.Symptom{}
	for _, symptom := range detail.Symptoms {
		symptoms[symptom.Kind] = symptom
		if compared := explain.Compared(symptom.Kind, symptom.Detail, summary, detail.Events); compared.Title != "" && symptom.AcrossRuns {
			all = append(all, compared)
		}
	}
	explanations := []explanation{}
	for _, one := range explain.WithoutRepeatedRemedies(failures, all) {
		shown := explanation{Explanation: one, ProblemID: symptoms[one.Kind].ProblemID, OtherRunID: symptoms[one.Kind].OtherRunID}
		shown.Evidence = append([]uint32{}, one.Evidence...)
		for _, line := range one.Evidence {
			shown.Lines = append(shown.Lines, detail.Log[line-1])
		}
		explanations = append(explanations, shown)
	}
	return explanations
}
