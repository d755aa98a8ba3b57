package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/puppetmsg"
	"github.com/runtrail/runtrail/query"
)

// phase is a row of a run's timeline: a moment, or a stretch of the run.
type phase struct {
	// Name is warning, error, purge, switch, download, catalog or apply.
	Name string `json:"phase"`
	Text string `json:"text"`
	// At counts from the run's start, and is nil where the input has no times.
	At      *float64 `json:"at_seconds"`
	Seconds float64  `json:"seconds"`
	// LogLine is the first that shows it, or 0.
	LogLine uint32 `json:"log_line"`

	X, Width float64 `json:"-"`
	lines    int
}

type timeline struct {
	query.RunDetail
	phases []phase
	// sync is the place of the current sync's purge and download among the phases.
	sync map[string]int
}

func newTimeline(detail query.RunDetail) []phase {
	t := timeline{RunDetail: detail, phases: []phase{}, sync: map[string]int{}}
	failures := map[diagnose.EventType]bool{}
	for _, event := range detail.Events {
		switch event.Type {
		case diagnose.EventFallback:
			t.addMoment("warning", "fallback: "+words(event.Subject), event)
		case diagnose.EventEnvironmentSwitch:
			t.addMoment("switch", event.Old+" → "+event.New, event)
			clear(t.sync)
		case diagnose.EventPluginRemoved:
			t.addToSync("purge", "%s removed", event)
		case diagnose.EventPluginAdded, diagnose.EventPluginOverwritten:
			t.addToSync("download", "%s fetched", event)
		case diagnose.EventCatalogError, diagnose.EventPluginError, diagnose.EventFactError, diagnose.EventReportError:
			if !failures[event.Type] {
				failures[event.Type] = true
				t.addMoment("error", words(event.Type)+": "+words(event.Cause), event)
			}
		}
	}
	t.addCatalog()
	if !slices.ContainsFunc(t.phases, func(p phase) bool { return p.At == nil }) {
		slices.SortStableFunc(t.phases, func(a, b phase) int { return cmp.Compare(*a.At, *b.At) })
	}
	t.place()
	return t.phases
}

func (t *timeline) offset(moment *time.Time) *float64 {
	if moment == nil {
		return nil
	}
	return new(max(0, moment.Sub(*t.StartedAt).Seconds()))
}

func (t *timeline) addMoment(name, text string, event diagnose.Event) {
	t.phases = append(t.phases, phase{Name: name, Text: text, At: t.offset(event.Time), LogLine: event.LogLine})
}

func (t *timeline) addToSync(name, format string, event diagnose.Event) {
	i, begun := t.sync[name]
	if !begun {
		i, t.sync[name] = len(t.phases), len(t.phases)
		t.addMoment(name, "", event)
	}
	p := &t.phases[i]
	p.lines++
	p.Text = fmt.Sprintf(format, human.Count(p.lines, "path"))
	if at := t.offset(event.Time); at != nil && p.At != nil {
		p.Seconds = max(0, *at-*p.At)
	}
}

// addCatalog counts back from the run's end, since Puppet states how long these took and not when they began.
func (t *timeline) addCatalog() {
	end := t.DurationSeconds
	apply, applied := t.Timings["catalog_application"]
	var appliedLine uint32
	for _, line := range t.Log[max(0, len(t.Log)-10):] {
		if message := puppetmsg.Match(line.Message); message.Kind == puppetmsg.Applied && line.Source == "Puppet" {
			if seconds, err := strconv.ParseFloat(message.Detail, 64); err == nil && !applied {
				apply, applied = seconds, true
			}
			end, appliedLine = cmp.Or(t.offset(line.Time), end), line.Line
		}
	}
	before := func(moment *float64, seconds float64) *float64 {
		if moment == nil {
			return nil
		}
		return new(max(0, *moment-seconds))
	}

	if retrieval, timed := t.Timings["config_retrieval"]; timed {
		text := map[string]string{"server": "from " + cmp.Or(t.Compiler, "the server"), "cache": "from the cache", "local": "compiled on the node"}[t.CatalogSource]
		t.phases = append(t.phases, phase{
			Name: "catalog", Text: cmp.Or(text, "asked for"), At: before(end, apply+t.Timings["convert_catalog"]+retrieval), Seconds: retrieval,
		})
	}
	if applied {
		text := "the catalog"
		if t.ResourcesTotal != nil {
			text = human.Count(*t.ResourcesTotal, "resource")
		}
		t.phases = append(t.phases, phase{Name: "apply", Text: text, At: before(end, apply), Seconds: apply, LogLine: appliedLine})
	}
}

// place gives each phase its share of the run's length.
func (t *timeline) place() {
	length := *cmp.Or(t.DurationSeconds, new(0.0))
	for _, p := range t.phases {
		if p.At != nil {
			length = max(length, *p.At+p.Seconds, 0.001)
		}
	}
	for i, p := range t.phases {
		if p.At != nil {
			t.phases[i].X, t.phases[i].Width = 100**p.At/length, 100*p.Seconds/length
		}
	}
}
