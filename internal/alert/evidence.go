package alert

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/query"
)

// This file keeps what each alert has counted, because the same question would get another answer after
// a finding is accepted, a node has moved or the rule has changed.

// evidenceRow is a row of stored_evidence.
type evidenceRow struct {
	AlertID   string    `ch:"alert_id"`
	AtPeak    bool      `ch:"at_peak"`
	Certname  string    `ch:"certname"`
	Second    time.Time `ch:"run_second"`
	Hash      uint32    `ch:"run_hash"`
	CountedAt time.Time `ch:"counted_at"`
}

func (r *Rule) keepsEvidence() bool { return r.signal != ownSQL && r.signal != pipeline }

// evidenceOf returns the rows for the alerts that have just been updated.
func (r *Rule) evidenceOf(alerts []tracked, now time.Time) (rows []*evidenceRow) {
	for _, a := range alerts {
		for _, counted := range a.reading.evidence {
			id := run.ID{Certname: counted, Second: time.Unix(0, 0)}
			if !r.isAboutNodes() {
				id, _ = run.ParseID(counted) // The store has spelt it.
			}
			for _, atPeak := range slices.Compact([]bool{false, a.PeakAt != nil && a.PeakAt.Equal(now)}) {
				rows = append(rows, &evidenceRow{a.ID, atPeak, id.Certname, id.Second, id.Transaction, now})
			}
		}
	}
	return rows
}

func (e *Engine) keepEvidence(ctx context.Context, rows []*evidenceRow) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	e.unkept.About(e.config.Log, "cannot store what the alerts count; their lists will lack some of it", store.Insert(ctx, e.config.DB, "stored_evidence", rows))
}

// Readings lists which of an alert's readings a list can show: all of them, the worst, or the last.
var Readings = []string{"all", "worst", "last"}

var errUnknownAlert = errors.New("there is no such alert: it never fired, or it has left the history")

// Behind returns an alert, and the condition that selects the runs or nodes that it counted in one of the [Readings].
func (e *Engine) Behind(id, readings string) (Alert, query.Condition, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, state := range e.states {
		for _, a := range slices.Concat(state.Active, state.History) {
			if a.ID == id {
				return a.Alert, e.behind(name, a, readings), nil
			}
		}
	}
	return Alert{}, query.Condition{}, errUnknownAlert
}

func (e *Engine) behind(rule string, a tracked, readings string) query.Condition {
	evidence := query.Evidence{AlertID: a.ID, Since: a.ActiveAt}
	switch {
	case readings == "worst" && a.PeakAt != nil:
		evidence.AtPeak, evidence.Since = true, *a.PeakAt
	case readings == "last" && a.CountedAt != nil:
		evidence.Since = *a.CountedAt
	}
	if a.IsAboutNodes() {
		return evidence.Nodes()
	}
	// An earlier release kept no evidence, so its alerts go by their rule as it is now.
	for _, r := range e.file.Rules {
		if a.CountedAt == nil && r.Name == rule && r.watchesRuns() && len(a.Group) == len(r.By) {
			return r.question().RunsBehind(a.Group, a.ActiveAt, *cmp.Or(a.ResolvedAt, new(time.Now())))
		}
	}
	return evidence.Runs()
}
