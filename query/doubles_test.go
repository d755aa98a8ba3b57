package query_test

import (
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestARunUnderASecondIDCountsOnce(t *testing.T) {
	s := testenv.Start(t)
	reports := playRecent(time.Hour, "web01.example.com", "denied package")
	asLog := func(report *run.Run, certname string) *run.Run {
		return &run.Run{Certname: certname, Input: run.FromLog, StartedAt: report.Logs[0].Time, Logs: report.Logs}
	}
	onlyLogged := asLog(playRecent(2*time.Hour, "", "ok")[0], "web01.example.com")
	named := playRecent(time.Hour, "billing", "denied")[0]
	s.Store(t, asLog(reports[0], "web01.example.com"), asLog(reports[1], "web01"), onlyLogged, named)
	s.Expect(t, "SELECT count() FROM runs", "4")

	// With node_name_value, the node's own shipper sends the same report under the name of its certificate.
	shipped, forged := *named, *reports[0]
	shipped.Certname, shipped.ReportedHost = "i-0abc.example.com", named.Certname
	forged.Certname, forged.ReportedHost, forged.TransactionUUID, forged.Logs = "rogue", reports[0].Certname, "a guess", nil
	s.Store(t, reports[0], reports[1], &shipped, &forged)

	s.Expect(t, "SELECT certname, input FROM runs ORDER BY certname, started_at",
		"i-0abc.example.com report", "rogue report", "web01.example.com log", "web01.example.com report", "web01.example.com report")
	s.Expect(t, "SELECT certname, runs FROM nodes ORDER BY certname", "i-0abc.example.com 1", "rogue 1", "web01.example.com 3")
	s.Expect(t, "SELECT sum(runs), sum(fallback_runs), (SELECT sum(runs) FROM problems("+always+")) FROM stored_half_hours FINAL", "5 2 3")
	if counts := s.Store(t, named); counts.Stored > 0 {
		t.Errorf("an import brings the removed copy again: %+v", counts)
	}
}
