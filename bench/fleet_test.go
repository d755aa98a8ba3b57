package main

import (
	"math"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/run"
)

func TestTheFleetIsWhatTheManualSays(t *testing.T) {
	const reports = 60_000
	f, err := newFleet(1000, reports)
	if err != nil {
		t.Fatal(err)
	}
	counts, examples := map[outcome]float64{}, map[outcome]int{}
	for number := range reports {
		counts[f.outcome(number)]++
		examples[f.outcome(number)] = number
	}
	for outcome, want := range map[outcome]struct {
		share   float64
		status  run.Status
		churned bool
	}{
		quiet: {0.90, run.Unchanged, false}, changed: {0.05, run.Changed, false}, failed: {0.02, run.Failed, false},
		cached: {0.02, run.Unchanged, false}, churned: {0.01, run.Unchanged, true},
	} {
		if share := counts[outcome] / reports; math.Abs(share-want.share) > 0.005 {
			t.Errorf("%s has a share of %.3f", labReports[outcome], share)
		}
		runs, err := puppet.ParseReports(f.report(examples[outcome]).body)
		if err != nil {
			t.Fatal(err)
		}
		got := diagnose.Run(runs[0])
		if got.Status != want.status || got.PluginsRestored > 0 != want.churned || len(got.Fallbacks) > 0 != f.fellBack(examples[outcome]) {
			t.Errorf("%s has become %+v", labReports[outcome], got.Summary)
		}
	}
}
