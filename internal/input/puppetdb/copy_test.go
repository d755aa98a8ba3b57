package puppetdb

import (
	"fmt"
	"testing"
	"time"
)

func TestTheFirstCopyReadsEachReportAFewTimesAtMost(t *testing.T) {
	const reports = 10 * pageSize
	s := newSite(t, history(reports)...)
	s.copy(t)
	s.runtrail.Expect(t, "SELECT count() FROM runs", fmt.Sprint(reports))
	// Once to list it and once to fetch it, and again at the edge of a page.
	if read := s.db.takeRead(); read > 2*reports+100 {
		t.Errorf("PuppetDB read %d reports for %d", read, reports)
	}
}

func TestReportsOfOneInstantAreCopiedOnceEach(t *testing.T) {
	reports := history(3 * pageSize)
	for i := pageSize - 10; i < 2*pageSize+10; i++ {
		reports[i].Produced = reports[pageSize-10].Produced
	}
	s, progress := newSite(t, reports...), 0
	s.Progress = func(done int) { progress += done }
	s.copy(t)
	if counts := s.To.Counts(); counts.Stored != len(reports) || counts.Known != 0 || progress != len(reports) {
		t.Errorf("of %d reports: %v, and the progress is %d", len(reports), counts, progress)
	}
}

func TestSinceLeavesOutWhatWasReceivedBefore(t *testing.T) {
	reports := history(3 * pageSize)
	for i := range reports {
		reports[i].Received = reports[i].Produced
	}
	s := newSite(t, reports...)
	s.Since = reports[29].Received
	if count, err := s.CountReports(t.Context()); count != 30 || err != nil {
		t.Errorf("the count is %d, %v", count, err)
	}
	s.copy(t)
	if read := s.db.takeRead(); read > pageSize {
		t.Errorf("PuppetDB read %d reports for 30", read)
	}

	s.db.store(report("behind", -20*time.Hour))
	s.turns(t, 4)
	s.expectRuns(t, "behind")
	s.runtrail.Expect(t, "SELECT count() FROM runs", "31")
}
