package server_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// series returns the lines of /metrics that begin with any of the names, and are not 0.
func series(t *testing.T, s *testenv.Runtrail, names ...string) (lines []string) {
	t.Helper()
	for line := range strings.SplitSeq(testenv.Get(t, s.URL+"/metrics"), "\n") {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(line, name) }) && !strings.HasSuffix(line, " 0") {
			lines = append(lines, strings.ReplaceAll(line, `"`, ""))
		}
	}
	return lines
}

func TestFleetFiguresStayRightAfterARedeliveryAndARestart(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.Accepted = []policy.Acceptance{{Match: policy.Match{"certname": "mail01"}, Reason: "On purpose.", Expires: time.Now().Add(time.Hour)}}
	})
	ago := func(d time.Duration) time.Time { return time.Now().Add(-d) }
	churned := samples.Report(t, "churn.yaml.gz")
	churned.StartedAt = ago(5 * time.Hour)
	// Its failed run says production, where it does not belong.
	pinned, inPay, broken := fleetsim.NewAgent("pay01", "7.9.0"), testenv.Healthy, testenv.Denied
	inPay.Assigned, broken.CatalogError = fleetsim.NewEnvironment("pay", fleetsim.Module{Name: "base", Files: 2, Release: 1}), "Error 500 on SERVER: Syntax error"
	runs := append(testenv.FirstRuns("mail", 3, ago(time.Minute), testenv.Denied), churned, pinned.Run(ago(50*time.Hour), inPay), pinned.Run(ago(3*time.Hour), broken))
	s.Store(t, runs...)

	want := []string{
		"runtrail_churn_seconds{accepted=false,environment=r1,window=24h} 8.095",
		"runtrail_fallback_runs{accepted=false,environment=pay,impact=none,window=24h} 1",
		"runtrail_fallback_runs{accepted=false,environment=production,impact=none,window=10m} 2",
		"runtrail_fallback_runs{accepted=false,environment=production,impact=none,window=24h} 2",
		"runtrail_fallback_runs{accepted=false,environment=r1,impact=churn,window=24h} 1",
		"runtrail_fallback_runs{accepted=true,environment=production,impact=none,window=10m} 1",
		"runtrail_fallback_runs{accepted=true,environment=production,impact=none,window=24h} 1",
		"runtrail_fallbacks{accepted=false,environment=pay,kind=node_definition,window=24h} 1",
		"runtrail_fallbacks{accepted=false,environment=production,kind=node_definition,window=10m} 2",
		"runtrail_fallbacks{accepted=false,environment=production,kind=node_definition,window=24h} 2",
		"runtrail_fallbacks{accepted=false,environment=r1,kind=node_definition,window=24h} 1",
		"runtrail_fallbacks{accepted=true,environment=production,kind=node_definition,window=10m} 1",
		"runtrail_fallbacks{accepted=true,environment=production,kind=node_definition,window=24h} 1",
		"runtrail_nodes{health=degraded} 3",
		"runtrail_nodes{health=failed} 1",
		"runtrail_nodes{health=ok} 1",
		"runtrail_nodes_with_finding{kind=fallback} 4",
		"runtrail_nodes_with_finding{kind=plugin_churn} 1",
		"runtrail_runs{environment=pay,status=failed,window=24h} 1",
		"runtrail_runs{environment=production,status=unchanged,window=10m} 3",
		"runtrail_runs{environment=production,status=unchanged,window=24h} 3",
		"runtrail_runs{environment=r1,status=unchanged,window=24h} 1",
		"runtrail_store_up 1",
	}
	expect := func(when string) {
		t.Helper()
		got := series(t, s, "runtrail_churn", "runtrail_fallback", "runtrail_nodes", "runtrail_runs", "runtrail_store_up")
		got = slices.DeleteFunc(got, func(line string) bool { return strings.Contains(line, "window=1h") })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
	}
	expect("at first")
	s.Publish(t, runs...)
	s.WaitUntilDrained(t)
	s = s.Restart(t)
	expect("after a redelivery and a restart")

	if _, err := s.Report(t.Context(), []byte("not a report")); err == nil {
		t.Error("it took that for a report")
	}
	testenv.Exec(t, s.Config.ClickHouseURL, "RENAME TABLE stored_runs TO away")
	s.Publish(t, churned)
	want = nil
	expect("without the store")
	got := series(t, s, "runtrail_rejected", "runtrail_queue_messages", "runtrail_queue_up", "runtrail_queue_age")
	want = []string{"runtrail_queue_messages 1", "runtrail_queue_up 1", "runtrail_rejected_reports_total{reason=unreadable} 1"}
	if len(got) != 4 || !strings.HasPrefix(got[0], "runtrail_queue_age_seconds ") || !slices.Equal(got[1:], want) {
		t.Errorf("the pipeline's are %q", got)
	}
}
