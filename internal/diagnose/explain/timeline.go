package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// Phase is a row of a run's timeline: a moment, or a stretch of the run.
type Phase struct {
	// Name is warning, error, purge, switch, download, catalog or apply.
	Name string `json:"phase"`
	Text string `json:"text"`
	// At counts from the run's start, and is nil where the input has no times.
	At      *float64 `json:"at_seconds"`
	Seconds float64  `json:"seconds"`
	// LogLine is the first that shows it, or 0.
	LogLine uint32 `json:"log_line"`
}

type timeline struct {
	diagnose.Summary
	phases []Phase
	// sync has the plugin changes since the last switch.
	sync []diagnose.Event
}

// Timeline lists what a run spent its time on, in order.
func Timeline(summary diagnose.Summary, events []diagnose.Event, timings map[string]float64, log []run.Log) []Phase {
	t := timeline{Summary: summary, phases: []Phase{}}
	failures := map[diagnose.EventType]bool{}
	for _, event := range events {
		switch event.Type {
		case diagnose.EventFallback:
			t.addMoment("warning", "fallback: "+human.Words(event.Subject), event)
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
				t.addMoment("error", human.Words(event.Type)+": "+human.Words(event.Cause), event)
			}
		}
	}
	t.endSync(false)
	t.addCatalog(timings, log)
	if !slices.ContainsFunc(t.phases, func(p Phase) bool { return p.At == nil }) {
		slices.SortStableFunc(t.phases, func(a, b Phase) int { return cmp.Compare(*a.At, *b.At) })
	}
	return t.phases
}

func (t *timeline) offset(moment *time.Time) *float64 {
	if moment == nil {
		return nil
	}
	return new(max(0, moment.Sub(*t.StartedAt).Seconds()))
}

func (t *timeline) addMoment(name, text string, event diagnose.Event) {
	t.phases = append(t.phases, Phase{Name: name, Text: text, At: t.offset(event.Time), LogLine: event.LogLine})
}

// endSync makes one phase of a sync, in which Puppet removes and fetches by turns.
// It is a purge if it fetched nothing, or removed something for an environment that was then left.
func (t *timeline) endSync(switching bool) {
	if len(t.sync) == 0 {
		return
	}
	removed := len(diagnose.OfType(t.sync, diagnose.EventPluginRemoved))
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
func (t *timeline) addCatalog(timings map[string]float64, log []run.Log) {
	end := t.DurationSeconds
	apply, applied := timings["catalog_application"]
	var appliedLine uint32
	for i := max(0, len(log)-10); i < len(log); i++ {
		line := log[i]
		if message := puppetmsg.Match(line.Message); message.Kind == puppetmsg.Applied && line.Source == "Puppet" {
			if seconds, err := strconv.ParseFloat(message.Detail, 64); err == nil && !applied {
				apply, applied = seconds, true
			}
			end, appliedLine = cmp.Or(t.offset(run.KnownTime(line.Time)), end), uint32(i+1)
		}
	}
	before := func(moment *float64, seconds float64) *float64 {
		if moment == nil {
			return nil
		}
		return new(max(0, *moment-seconds))
	}

	if retrieval, timed := timings["config_retrieval"]; timed {
		text := map[string]string{"server": "from " + cmp.Or(t.Compiler, "the server"), "cache": "from the cache", "local": "compiled on the node"}[t.CatalogSource]
		t.phases = append(t.phases, Phase{
			Name: "catalog", Text: cmp.Or(text, "asked for"), At: before(end, apply+timings["convert_catalog"]+retrieval), Seconds: retrieval,
		})
	}
	if applied {
		text := "the catalog"
		if t.ResourcesTotal != nil {
			text = human.Count(*t.ResourcesTotal, "resource")
		}
		t.phases = append(t.phases, Phase{Name: "apply", Text: text, At: before(end, apply), Seconds: apply, LogLine: appliedLine})
	}
}
