package alert

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/query"
)

// State is that of an alert, or of a rule.
type State string

// The states. Inactive is for a rule that has no alert.
const (
	Inactive State = "inactive"
	Pending  State = "pending"
	Firing   State = "firing"
	Resolved State = "resolved"
)

// Alert is one stretch of time for which one group of a rule was past its threshold.
// Its JSON is part of both the API and the stored state.
type Alert struct {
	ID          string            `json:"id"`
	State       State             `json:"state"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// Value is the last that was past the threshold, and Peak the worst.
	Value       float64 `json:"value"`
	Peak        float64 `json:"peak"`
	PeakSummary string  `json:"peak_summary"`
	// Condition and WindowSeconds are its rule's, when it was last past the threshold.
	// That was at CountedAt, and it was at its worst at PeakAt. An earlier release's alerts have none of these.
	Condition     string     `json:"condition"`
	WindowSeconds float64    `json:"window_seconds"`
	CountedAt     *time.Time `json:"counted_at"`
	PeakAt        *time.Time `json:"peak_at"`
	// Note says why it does not resolve, or why it did.
	Note string `json:"note"`
	// Link is the path of the page that has what lies behind it.
	Link       string     `json:"link"`
	ActiveAt   time.Time  `json:"active_at"`
	FiredAt    *time.Time `json:"fired_at"`
	ResolvedAt *time.Time `json:"resolved_at"`
}

// IsAboutNodes reports whether it counts nodes, and not runs.
func (a Alert) IsAboutNodes() bool { return strings.HasPrefix(a.Link, "/nodes") }

// tracked is an alert with the engine's bookkeeping. Its maps are shared, so replace them instead of changing them.
type tracked struct {
	Alert
	Group []string `json:"group"`
	// Revision is the rule's, from when the alert last fired or resolved.
	Revision uint64 `json:"revision"`
	// reading is that of the last evaluation, or the zero value if that was not past the threshold.
	reading reading
}

// ruleState is what is remembered of a rule.
type ruleState struct {
	// Shape is a digest of the rule's signal, grouping and labels. When it changes, the rule's alerts end.
	Shape  string    `json:"shape"`
	Active []tracked `json:"active"`
	// History has the resolved alerts, oldest first.
	History  []tracked `json:"history"`
	Revision uint64    `json:"revision"`
	// Told has, by receiver, the last revision that reached it.
	Told map[string]uint64 `json:"told"`

	Last Outcome `json:"last"`
	// SucceededAt is when it was last evaluated without an error, in Unix seconds.
	SucceededAt int64 `json:"succeeded_at"`
}

// Outcome is that of a rule's last evaluation.
type Outcome struct {
	EvaluatedAt *time.Time `json:"evaluated_at"`
	Error       string     `json:"error"`
	// Seconds is how long its queries took.
	Seconds float64 `json:"seconds"`
	// Value is that of the worst group, or nil if there is nothing to go by.
	Value   *float64 `json:"value"`
	Summary string   `json:"summary"`
	// TooFewRuns means that the value is past the threshold, and min_runs or min_affected is not met.
	TooFewRuns bool `json:"too_few_runs"`
	// LeftOut counts the groups that have no alert because the rule has too many.
	LeftOut int `json:"left_out"`
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func fingerprint(labels map[string]string) string { return digest(formatLabels(labels)) }

func (r *Rule) shape() string { return digest(fmt.Sprint(r.signal.name, r.By, formatLabels(r.Labels))) }

// advance applies one survey to the alerts. If hold is not empty, none resolves, and hold becomes their note.
func (s *ruleState) advance(r *Rule, found survey, hold string) {
	if s.Shape != r.shape() {
		s.end(found.at, "Its rule was changed.")
		s.Shape = r.shape()
	}
	r.worstFirst(found.readings)
	crossed := map[string]reading{}
	for _, of := range found.readings {
		if r.isCrossedBy(of.value) {
			crossed[fingerprint(of.labels)] = of
		}
	}

	before, kept := s.Active, []tracked(nil)
	s.Active, s.Last, s.SucceededAt = nil, r.outcomeOf(found), found.at.Unix()
	for _, a := range before {
		id := fingerprint(a.Labels)
		of, stillCrossed := crossed[id]
		delete(crossed, id)
		switch a.reading = (reading{}); {
		case stillCrossed && (a.State == Firing || r.hasEnough(of)):
			a.reading = of
			kept = append(kept, a)
		case a.State == Pending:
		default:
			if a.Note = cmp.Or(hold, found.notOver(r, a), found.whyUnknown(id)); a.Note != "" {
				kept = append(kept, a)
			} else {
				s.resolve(a, found.at, r.whyResolved(a))
			}
		}
	}
	for _, of := range found.readings {
		if _, isNew := crossed[fingerprint(of.labels)]; isNew && r.hasEnough(of) {
			id := digest(fingerprint(of.labels) + found.at.UTC().String())
			kept = append(kept, tracked{Alert: Alert{ID: id, State: Pending, Labels: of.labels, ActiveAt: found.at, Peak: of.value}, Group: of.group, reading: of})
		}
	}
	kept, leftOut := r.worstOf(kept)
	for _, a := range leftOut {
		if s.Last.LeftOut++; a.State == Firing {
			s.resolve(a, found.at, "It is not over, but has made room for a worse one: the rule has too many alerts.")
		}
	}
	for _, a := range kept {
		if a.isCrossed() {
			s.update(r, &a, found.at)
		}
		s.Active = append(s.Active, a)
	}
}

func (s survey) whyUnknown(fingerprint string) string {
	if s.unknown[fingerprint] {
		return "Its value is unknown, so nothing shows that it is over."
	}
	return ""
}

func (a tracked) isCrossed() bool { return a.reading.labels != nil }

func (r *Rule) outcomeOf(found survey) Outcome {
	outcome := Outcome{EvaluatedAt: &found.at, Seconds: found.took.Seconds()}
	if len(found.readings) > 0 {
		worst := found.readings[0]
		outcome.Value, outcome.Summary = &worst.value, r.summarize(worst)
		outcome.TooFewRuns = r.isCrossedBy(worst.value) && !r.hasEnough(worst)
	} else if found.zero {
		outcome.Value = new(0.0)
	}
	return outcome
}

func (s *ruleState) update(r *Rule, a *tracked, now time.Time) {
	of := a.reading
	a.Value, a.Annotations, a.Link, a.Note = of.value, r.annotate(of), r.link(a.ID, now), ""
	a.Condition, a.WindowSeconds, a.CountedAt = r.Condition(), r.Window.Seconds(), &now
	// Of two equal values, the later one mostly rests on more runs.
	if !r.isWorse(a.Peak, of.value) && (a.Peak != of.value || r.hasEnough(of)) {
		a.Peak, a.PeakSummary, a.PeakAt = of.value, r.summarize(of), &now
	}
	if a.State == Pending && now.Sub(a.ActiveAt) >= r.For {
		s.Revision++
		a.State, a.FiredAt, a.Revision = Firing, &now, s.Revision
	}
}

func (s *ruleState) resolve(a tracked, now time.Time, note string) {
	s.Revision++
	a.State, a.ResolvedAt, a.Note, a.Revision, a.reading = Resolved, &now, note, s.Revision, reading{}
	s.History = append(s.History, a)
}

// end resolves what fires, whatever the values are.
func (s *ruleState) end(now time.Time, note string) {
	for _, a := range s.Active {
		if a.State == Firing {
			s.resolve(a, now, note)
		}
	}
	s.Active = nil
}

func (s *ruleState) state() State {
	switch {
	case slices.ContainsFunc(s.Active, func(a tracked) bool { return a.State == Firing }):
		return Firing
	case len(s.Active) > 0:
		return Pending
	}
	return Inactive
}

func (r *Rule) link(id string, now time.Time) string {
	switch {
	case r.Name == ingestStalled.Name:
		return "/"
	case r.Name == ruleFailing.Name:
		return "/alerts"
	case r.Name == caExpiring.Name:
		return "/sql?q=" + url.QueryEscape(query.ExpiringCA().SQL)
	case r.signal == ownSQL:
		return "/sql?q=" + url.QueryEscape(r.statement(now))
	case r.isAboutNodes():
		return "/nodes?alert=" + id
	}
	return "/runs?alert=" + id
}
