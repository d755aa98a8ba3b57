package web

import (
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const (
	day      = 24 * time.Hour
	maxSteps = 100
	// allRuns is the range that takes in whatever is stored.
	allRuns = "all"
)

var (
	rangeChoices = []string{"1h", "6h", "24h", "7d", "30d", allRuns}
	steps        = []time.Duration{time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day}
)

// period is the stretch of time that a page shows.
type period struct {
	query.Range
	// Name is the range parameter, or empty between two given times.
	Name        string `json:"-"`
	StepSeconds int    `json:"step_seconds"`
}

func (p period) step() time.Duration { return time.Duration(p.StepSeconds) * time.Second }

// Preset reports whether the period is one of those that a page offers.
func (p period) Preset() bool { return slices.Contains(rangeChoices, p.Name) }

// Past reports whether the period is one between two given times, and is over.
func (p period) Past() bool { return p.Name == "" && p.Until.Before(time.Now()) }

// Fixed reports whether the period has ends that a form can show.
func (p period) Fixed() bool { return p.Range != query.Always }

// period reads range, or since and until. Without them the result is the zero period,
// and for all the runs it has only its name.
func (v *visit) period() period {
	now := time.Now()
	name, since, until := v.text("range"), v.time("since"), v.time("until")
	switch {
	case name != "" && (!since.IsZero() || !until.IsZero()):
		v.refuse("range", "give either it, or since and until")
	case name == "" && since.IsZero() && until.IsZero(), name == allRuns:
		return period{Name: name}
	case name != "":
		length, err := human.ParseDuration(name)
		if err != nil || length < time.Minute || now.Add(-length).Year() < 1971 {
			v.refuse("range", "%q is neither all, nor a minute or more such as 90m, 24h or 7d", name)
			break
		}
		return wholeSteps(name, now.Add(-length), now)
	case v.slips["since"]+v.slips["until"] != "":
	case since.IsZero():
		v.refuse("since", "it is needed beside until")
	case until.IsZero() && since.Before(now):
		return between(since, floor(now, time.Minute).Add(time.Minute))
	case until.IsZero():
		v.refuse("since", "it is in the future, and there is no until")
	case !since.Before(until):
		v.refuse("until", "the end must be after the start")
	default:
		return between(since, until)
	}
	return period{}
}

func between(since, until time.Time) period {
	return period{Range: query.Range{Since: since, Until: until}, StepSeconds: int(stepFor(until.Sub(since)).Seconds())}
}

func wholeSteps(name string, since, until time.Time) period {
	step := stepFor(until.Sub(since))
	return period{query.Range{Since: floor(since, step), Until: floor(until, step).Add(step)}, name, int(step.Seconds())}
}

// show settles the period of a page. Unless another is asked for, that is the last 24
// hours, or everything if those hold nothing, as after importing old reports.
func (v *visit) show(asked period, stored query.Extent) period {
	now := time.Now()
	if latest := now.Add(run.ClockTolerance); stored.Last.After(latest) { // Such a run counts when it arrived.
		stored.Last = latest
	}
	if asked == (period{}) {
		asked = wholeSteps("24h", now.Add(-day), now)
		if now.Sub(stored.Last) > day {
			asked.Name = allRuns
		}
	}
	if asked.Name == allRuns {
		asked = wholeSteps(allRuns, stored.First, stored.Last)
	}
	return v.pass(asked)
}

// showAll is [visit.show] for a list, which unless asked otherwise has no bounds.
func (v *visit) showAll(asked period) period {
	if asked.StepSeconds == 0 {
		asked = period{Range: query.Always, Name: allRuns}
	}
	return v.pass(asked)
}

func (v *visit) pass(p period) period {
	v.shown = url.Values{"range": {p.Name}}
	if p.Name == "" {
		v.shown = url.Values{"since": {timeParam(p.Since)}, "until": {timeParam(p.Until)}}
	}
	return p
}

// Covered is the range in which to look for findings. For all the runs it reaches past
// the last of them, since silence comes after it.
func (p period) Covered() query.Range {
	if p.Name == allRuns {
		return query.Always
	}
	return p.Range
}

// extent is that of the last moment for an empty store.
func (s *site) extent(v *visit) (stored query.Extent, empty bool, err error) {
	extent := query.StoredExtent()
	stored, err = shared(s.reads(v), extent.SQL, extent.One)
	if errors.Is(err, query.ErrNotFound) {
		return query.Extent{First: time.Now(), Last: time.Now()}, true, nil
	}
	return stored, false, err
}

func stepFor(length time.Duration) time.Duration {
	for _, step := range steps {
		if length <= maxSteps*step {
			return step
		}
	}
	return (length / maxSteps).Truncate(day) + day
}

// floor counts steps from 1970, as the views do.
func floor(t time.Time, step time.Duration) time.Time {
	seconds := int64(step.Seconds())
	return time.Unix(t.Unix()/seconds*seconds, 0).UTC()
}
