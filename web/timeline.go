package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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
}

type timeline struct {
	query.RunDetail
	phases []phase
	// sync has the plugin changes since the last switch.
	sync []diagnose.Event
}

func newTimeline(detail query.RunDetail) []phase {
	t := timeline{RunDetail: detail, phases: []phase{}}
	failures := map[diagnose.EventType]bool{}
	for _, event := range detail.Events {
		switch event.Type {
		case diagnose.EventFallback:
			t.addMoment("warning", "fallback: "+words(event.Subject), event)
		case diagnose.EventEnvironmentSwitch:
			t.endSync(true)
			t.addMoment("switch", event.Old+" → "+event.New, event)
		case diagnose.EventPluginRemoved, diagnose.EventPluginAdded, diagnose.EventPluginOverwritten:
			t.sync = append(t.sync, event)
		case diagnose.EventCatalogError, diagnose.EventPluginError, diagnose.EventFactError, diagnose.EventReportError:
			if !failures[event.Type] {
				failures[event.Type] = true
				if event.Type != diagnose.EventPluginError {
					t.endSync(false)
				}
				t.addMoment("error", words(event.Type)+": "+words(event.Cause), event)
			}
		}
	}
	t.endSync(false)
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

// endSync makes one phase of a sync, in which Puppet removes and fetches by turns.
// It is a purge if it fetched nothing, or removed something for an environment that was then left.
func (t *timeline) endSync(switching bool) {
	if len(t.sync) == 0 {
		return
	}
	removed := len(only(t.sync, func(e diagnose.Event) bool { return e.Type == diagnose.EventPluginRemoved }))
	fetched := len(t.sync) - removed
	var parts []string
	if removed > 0 {
		parts = append(parts, human.Number(removed)+" removed")
	}
	if fetched > 0 {
		parts = append(parts, human.Number(fetched)+" fetched")
	}
	name := "purge"
	if removed == 0 || fetched > 0 && !switching {
		name = "download"
		slices.Reverse(parts)
	}
	t.addMoment(name, "files or folders: "+strings.Join(parts, ", "), t.sync[0])
	if p, end := &t.phases[len(t.phases)-1], t.offset(t.sync[len(t.sync)-1].Time); p.At != nil && end != nil {
		p.Seconds = max(0, *end-*p.At)
	}
	t.sync = nil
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
