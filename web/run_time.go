package web

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/query"
)

const (
	// Growth counts from leastGrowth seconds a run, and a tenth.
	leastGrowth = 0.1
	mostGrown   = 5
)

// phaseLooks has each phase's words, and how its bars look.
var phaseLooks = map[string]series{
	"startup_time":        {Label: "starting", Class: "work"},
	"node_retrieval":      {Label: "the node request", Class: "unknown"},
	"plugin_sync":         {Label: "plugin sync", Class: "download", Texture: "dots"},
	"fact_generation":     {Label: "facts", Class: "warning"},
	"config_retrieval":    {Label: "the wait for the catalog", Class: "catalog", Texture: "stripes"},
	"convert_catalog":     {Label: "converting the catalog", Class: "unknown", Texture: "rungs"},
	"catalog_application": {Label: "applying the catalog", Class: "apply"},
}

type runTimePage struct {
	Period period `json:"period"`
	// Whole has no runs if none in the period says how long it took.
	Whole        meanTime   `json:"whole"`
	Grown        []meanTime `json:"grew_most"`
	Phases       []meanTime `json:"phases"`
	Compilers    []meanTime `json:"compilers"`
	Environments []meanTime `json:"environments"`
	Types        []meanTime `json:"resource_types"`

	Chart   chart               `json:"-"`
	SQL     string              `json:"-"`
	Choices result[query.Count] `json:"-"`
}

// meanTime is the seconds a run of one part, in the period and in as long a one before it.
type meanTime struct {
	By      string  `json:"by"`
	Name    string  `json:"name"`
	Runs    uint64  `json:"runs"`
	Seconds float64 `json:"mean_seconds"`
	// Before is nil where the earlier period has no such runs.
	Before *float64   `json:"mean_seconds_before"`
	Steps  []meanStep `json:"steps"`

	Sparkline sparkline `json:"-"`
}

type meanStep struct {
	Time    time.Time `json:"time"`
	Seconds float64   `json:"mean_seconds"`
}

func (p *runTimePage) title() string { return "Run time" }

func (s *site) runTime(v *visit) (*runTimePage, error) {
	asked, filter := v.period(), query.TimeFilter{Environments: v.words("environment"), Compiler: v.text("compiler")}
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, _, err := s.extent(v)
	if err != nil {
		return nil, err
	}
	p := &runTimePage{Period: v.show(asked, stored), Whole: meanTime{By: "run", Steps: []meanStep{}}}
	var now, before result[query.TimeSpent]
	r, span := s.reads(v), p.Period.Range
	load(r, &now, query.TimesSpent(span, p.Period.step(), filter))
	load(r, &before, query.TimesSpent(span.Before(), p.Period.step(), filter))
	loadEnvironments(r, v, &p.Choices)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	x := timeAxis{p.Period, v.zone}
	means := meansOf(now.Rows, before.Rows, x)
	by := func(name string) []meanTime { return only(means, func(m meanTime) bool { return m.By == name }) }
	if whole := by("run"); len(whole) > 0 {
		p.Whole = whole[0]
	}
	p.SQL, p.Phases, p.Compilers, p.Environments, p.Types = now.SQL, by("phase"), by("compiler"), by("environment"), by("type")
	p.Grown = only(means, func(m meanTime) bool { return m.By != "run" && m.Grew() })
	slices.SortStableFunc(p.Grown, func(a, b meanTime) int { return cmp.Compare(b.Seconds-*b.Before, a.Seconds-*a.Before) })
	p.Grown, p.Chart = p.Grown[:min(mostGrown, len(p.Grown))], p.phaseChart(v, x, filter)
	return p, nil
}

// meansOf has the slowest first.
func meansOf(now, before []query.TimeSpent, x timeAxis) (means []meanTime) {
	for _, spent := range now {
		m, runs := meanTime{By: spent.By, Name: spent.Name}, runsOf(spent, now)
		m.Runs, m.Seconds = meanOf(spent, runs)
		for i, at := range spent.Times {
			m.Steps = append(m.Steps, meanStep{at, toMillisecond(spent.Seconds[i] / float64(max(runs[at.Unix()], 1)))})
		}
		earlier := query.TimeSpent{By: spent.By} // A phase or a type that is new took no time.
		if i := slices.IndexFunc(before, func(b query.TimeSpent) bool { return b.By == spent.By && b.Name == spent.Name }); i >= 0 {
			earlier = before[i]
		}
		if count, seconds := meanOf(earlier, runsOf(earlier, before)); count > 0 {
			m.Before = &seconds
		}
		m.Sparkline = m.sparkline(x)
		means = append(means, m)
	}
	slices.SortStableFunc(means, func(a, b meanTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return means
}

// runsOf has, by the time of each step, the runs that the time is shared among.
func runsOf(spent query.TimeSpent, all []query.TimeSpent) map[int64]uint64 {
	if i := slices.IndexFunc(all, func(one query.TimeSpent) bool { return one.By == "run" }); i >= 0 && (spent.By == "phase" || spent.By == "type") {
		spent = all[i]
	}
	runs := map[int64]uint64{}
	for i, at := range spent.Times {
		runs[at.Unix()] = spent.Runs[i]
	}
	return runs
}

func meanOf(spent query.TimeSpent, runs map[int64]uint64) (count uint64, seconds float64) {
	for _, some := range runs {
		count += some
	}
	for _, some := range spent.Seconds {
		seconds += some
	}
	return count, toMillisecond(seconds / float64(max(count, 1)))
}

func toMillisecond(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

// Grew reports whether it takes so much longer than before that it is worth saying.
func (m meanTime) Grew() bool {
	return m.Before != nil && m.Seconds-*m.Before >= max(leastGrowth, *m.Before/10)
}

// Change words the difference to the period before.
func (m meanTime) Change() string {
	switch {
	case m.Before == nil:
		return ""
	case math.Abs(m.Seconds-*m.Before) < leastGrowth:
		return "the same"
	case m.Seconds < *m.Before:
		return human.Seconds(*m.Before-m.Seconds) + " less"
	}
	return human.Seconds(m.Seconds-*m.Before) + " more"
}

// Label is its name for people.
func (m meanTime) Label() string {
	if m.By == "phase" {
		return phaseLooks[m.Name].Label
	}
	return m.Name
}

func (m meanTime) sparkline(x timeAxis) sparkline {
	values := make([]column, len(m.Steps))
	for i, step := range m.Steps {
		values[i] = column{step.Time, human.Seconds(step.Seconds), []float64{step.Seconds}}
	}
	return sparklineOf(x, "Time a run", values)
}

func (p *runTimePage) phaseChart(v *visit, x timeAxis, filter query.TimeFilter) chart {
	picked := []string{"compiler", filter.Compiler, "environment", v.params.Get("environment")}
	c, columns := chart{Title: "Mean run time, by phase", SQL: p.SQL}, make([]column, len(p.Whole.Steps))
	for i, step := range p.Whole.Steps {
		columns[i] = column{time: step.Time, tooltip: human.Seconds(step.Seconds) + " a run"}
	}
	for _, name := range query.Phases {
		at := slices.IndexFunc(p.Phases, func(m meanTime) bool { return m.Name == name })
		if at < 0 {
			continue
		}
		phase, look := p.Phases[at], phaseLooks[name]
		look.Total, look.URL = human.Seconds(phase.Seconds), v.countedRuns(picked...)
		c.Series = append(c.Series, look)
		for i := range columns {
			var seconds float64
			if at := slices.IndexFunc(phase.Steps, func(step meanStep) bool { return step.Time.Equal(columns[i].time) }); at >= 0 {
				seconds = phase.Steps[at].Seconds
			}
			columns[i].values, columns[i].tooltip = append(columns[i].values, seconds), columns[i].tooltip+"\n"+look.Label+": "+human.Seconds(seconds)
		}
	}
	return c.plot(x, secondsAxis, columns, picked...)
}
