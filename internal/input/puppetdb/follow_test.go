package puppetdb

import (
	"fmt"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestATurnCostsTheSameWhateverTheHistory(t *testing.T) {
	s := newSite(t, history(10*pageSize)...)
	s.copy(t)
	s.db.takeRead()
	for turn := range 12 {
		s.turns(t, 1)
		// The overlap, and a page for each sweep.
		if read := s.db.takeRead(); read > 11+2*pageSize {
			t.Errorf("PuppetDB read %d reports in turn %d", read, turn)
		}
	}
}

func TestNoClockHidesAReport(t *testing.T) {
	s := newSite(t, history(10*pageSize)...)
	s.copy(t)
	s.turns(t, 2) // The sweeps have passed where some of these belong.

	s.db.store(report("a-right", 0), report("b-minutes-behind", -9*time.Minute), report("c-minutes-ahead", 9*time.Minute),
		report("d-hours-behind", -8*time.Hour), report("e-hours-ahead", 8*time.Hour),
		report("f-days-behind", -3*day), report("g-years-behind", -3650*day), report("h-years-ahead", 3650*day))
	want := []string{"a-right", "b-minutes-behind", "c-minutes-ahead", "d-hours-behind", "e-hours-ahead", "f-days-behind", "g-years-behind", "h-years-ahead"}
	s.turns(t, 1)
	s.expectRuns(t, want[:3]...)
	s.turns(t, 3) // A round of the last day.
	s.expectRuns(t, want[:5]...)
	s.turns(t, 7) // The rest of a round of the history.
	s.expectRuns(t, want...)
}

func TestAPollKeepsPaceWithAQueueThatIsBehindDespiteAReportFromTheFuture(t *testing.T) {
	s := newSite(t, report("future", 365*day), report("queued0", -5*time.Hour))
	s.copy(t)
	s.db.store(report("queued1", -5*time.Hour-time.Minute), report("queued2", -4*time.Hour))
	if err := s.pass(t.Context(), s.around(overlap)); err != nil {
		t.Fatal(err)
	}
	s.expectRuns(t, "future", "queued0", "queued1", "queued2")
}

func TestASweepsStepGrowsWithTheFleet(t *testing.T) {
	var reports []mockReport
	for i := range 6 * pageSize { // Half an hour, which is three strides.
		reports = append(reports, report(fmt.Sprint("old", i), -time.Duration(i)*600*time.Millisecond))
	}
	s := newSite(t, reports...)
	s.copy(t)
	s.db.store(report("late", -3*day))
	s.turns(t, 3)
	s.expectRuns(t, "late")
}

func TestLateFactsAreCopiedOnce(t *testing.T) {
	const roles = "SELECT certname, labels['role'] FROM node_labels ORDER BY ALL"
	s := newSite(t)
	s.db.storeFacts("a", "right", 0)
	s.db.storeFacts("b", "future", time.Hour)
	s.copy(t)

	s.db.storeFacts("c", "late", -time.Minute)
	s.db.storeFacts("d", "retried", -2*time.Hour)
	s.turns(t, 2)
	s.runtrail.Expect(t, roles, "a right", "b future", "c late")
	s.recheckedAt = s.recheckedAt.Add(-recheckInterval)
	s.turns(t, 1)
	s.runtrail.Expect(t, roles, "a right", "b future", "c late", "d retried")
	if labelled := s.To.Counts().Labelled; labelled != 4 {
		t.Errorf("labels were sent %d times for 4 nodes", labelled)
	}
}
