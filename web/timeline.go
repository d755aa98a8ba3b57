package web

import (
	"cmp"

	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

// phase has its share of the run's length, in percent.
type phase struct {
	explain.Phase
	X, Width float64 `json:"-"`
}

func newTimeline(detail query.RunDetail) []phase {
	log := make([]run.Log, len(detail.Log))
	for i, line := range detail.Log {
		if log[i] = (run.Log{Source: line.Source, Message: line.Message}); line.Time != nil {
			log[i].Time = *line.Time
		}
	}
	phases, length := []phase{}, *cmp.Or(detail.DurationSeconds, new(0.0))
	for _, p := range explain.Timeline(detail.Summary, detail.Events, detail.Timings, log) {
		if phases = append(phases, phase{Phase: p}); p.At != nil {
			length = max(length, *p.At+p.Seconds, 0.001)
		}
	}
	for i, p := range phases {
		if p.At != nil {
			phases[i].X, phases[i].Width = 100**p.At/length, 100*p.Seconds/length
		}
	}
	return phases
}
