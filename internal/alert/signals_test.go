package alert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	// The fleet runs for six hours from epoch. Minutes count from there.
	epoch = time.Date(2026, 3, 2, 21, 0, 0, 0, time.UTC)
	pay   = fleetsim.NewEnvironment("pay", fleetsim.Module{Name: "base", Files: 2, Release: 1}, fleetsim.Module{Name: "vault", Files: 4, Release: 1})
)

func minute(n int) time.Time { return epoch.Add(time.Duration(n) * time.Minute) }

// stories has, for each role, its number of nodes and what a run meets, or false for no run.
var stories = map[string]struct {
	nodes int
	meet  func(c *fleetsim.Conditions, minute int) bool
}{
	"web": {20, func(c *fleetsim.Conditions, minute int) bool {
		if minute >= 120 && minute < 140 { // The classifier is down.
			c.NodeError = "Error 500 on SERVER: Server Error: Failed to find x via exec: Execution of '/etc/node.rb x' returned 1: "
			c.CatalogError = c.NodeError
		}
		return true
	}},
	// Pinned nodes that churn in one run each, for longer than a window. Then they stop.
	"pay": {10, func(c *fleetsim.Conditions, minute int) bool {
		if c.Assigned = pay; minute >= 210 && minute < 240 {
			c.NodeError, c.PerDownload = testenv.Denied.NodeError, 3*time.Minute
		}
		return minute < 240
	}},
	"mail": {6, func(c *fleetsim.Conditions, _ int) bool {
		c.Assigned, c.Configured, c.NodeError = nil, fleetsim.NewEnvironment("mail"), testenv.Denied.NodeError
		return true
	}},
	"db": {3, func(c *fleetsim.Conditions, minute int) bool {
		if c.Configured = fleetsim.NewEnvironment("db"); minute >= 60 && minute < 90 {
			c.Failures = []string{"Package[postgresql]"}
		}
		return true
	}},
}

func startWithFleet(t *testing.T) *testenv.Runtrail {
	var records []queue.Record
	for role, story := range stories {
		for i := range story.nodes {
			agent := fleetsim.NewAgent(fmt.Sprintf("%s%02d", role, i+1), "7.9.0")
			records = append(records, queue.Record{Labels: &run.Labels{Certname: agent.Certname, CollectedAt: epoch, Values: map[string]string{"site.role": role}}})
			for at := epoch.Add(30 * time.Minute * time.Duration(i) / time.Duration(story.nodes)); at.Before(minute(360)); at = at.Add(30 * time.Minute) {
				if conditions := testenv.Healthy; story.meet(&conditions, int(at.Sub(epoch).Minutes())) {
					records = append(records, queue.Record{Run: agent.Run(at, conditions)})
				}
			}
		}
	}
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.Accepted = []policy.Acceptance{
			{Match: policy.Match{"kind": "fallback", "impact": "none", "labels.site.role": "mail"}, Reason: "On purpose.", Expires: time.Now().Add(time.Hour)},
			{Match: policy.Match{"certname": "web*"}, Reason: "It has expired.", Expires: time.Now().Add(-time.Hour)},
		}
	})
	s.StoreRecords(t, records...)
	return s
}

func TestSignalsOverAFleetsHistory(t *testing.T) {
	s := startWithFleet(t)
	since, until := epoch.Add(-time.Hour), minute(360)
	// Each alert is its rule, the minutes in which it fired and resolved, and its summary at its worst.
	expect := func(rules string, want ...string) {
		t.Helper()
		replay, err := s.Replay(t.Context(), []byte(rules), since, until)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, rule := range replay.Rules {
			if note := rule.Error + rule.Note; note != "" {
				got = append(got, rule.Name+" "+note)
			}
			for _, a := range rule.Alerts {
				end := ""
				if a.ResolvedAt != nil {
					end = fmt.Sprint(a.ResolvedAt.Sub(epoch).Minutes())
				}
				got = append(got, fmt.Sprintf("%s %v-%s %s", rule.Name, a.FiredAt.Sub(epoch).Minutes(), end, a.PeakSummary))
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
	one := func(keys string, want ...string) {
		t.Helper()
		expect("rules: [{name: R, "+keys+"}]", want...)
	}

	// The outage is from minute 120 to 140. Its last node runs well again at 170. The pay nodes' alerts must not resolve when they stop.
	expect(string(alert.BuiltIn),
		"HarmfulFallbacks 126-170 Environment production: 6 of 6 runs fell back in 10 min (100%). Commonest cause: classifier.",
		"HarmfulFallbacks 231- Environment pay: 3 of 3 runs fell back in 10 min (100%). Commonest cause: forbidden.",
		"RunsMissing 287- Environment pay: 0 runs came in 1 h, of about 20 expected (0%).")

	one("signal: fallback_rate, window: 30m, above: 0, by: [fallback, impact, cause], exclude: {environment: pay}",
		"R 121-170 Cause enc, fallback cached_catalog, impact no_fresh_catalog: 14 of 29 runs fell back in 30 min (48.3%).",
		"R 121-170 Cause enc, fallback node_definition, impact no_fresh_catalog: 14 of 29 runs fell back in 30 min (48.3%).")
	one("signal: fallback_rate, window: 30m, above: 50%, match: {labels: {site.role: [W*, mail]}}, exclude: [{certname: mail*}, {fallback: cached_catalog}]",
		"R 136-170 14 of 20 runs fell back in 30 min (70%). Commonest cause: classifier.")
	one("signal: failure_rate, window: 30m, above: 50%, by: labels.site.role",
		"R 71-111 Site_role db: 3 of 3 runs failed in 30 min (100%). Commonest cause: resource.")
	one("signal: churn_seconds, window: 1h, above: 1h",
		"R 235- 10 of 68 runs lost 2 h 1 min to plugin churn in 1 h. Commonest cause: forbidden.")
	one("signal: nodes_with_finding, above: 5, by: finding, match: {finding: [fallback, silent]}",
		"R 128-193 Finding fallback: 14 nodes with an active finding. Commonest cause: classifier.",
		"R 238- Finding fallback: 10 nodes with an active finding. Commonest cause: forbidden.",
		"R 313- Finding silent: 10 nodes with an active finding.")
	// The sixth falls silent when the view says so.
	s.Expect(t, "SELECT toUInt32(ceil((silent_since - toDateTime('2026-03-02 21:00:00', 'UTC')) / 60)) AS minute FROM nodes "+
		"WHERE certname LIKE 'pay%' ORDER BY minute LIMIT 5, 1", "313")

	since, until = minute(80), minute(125) // SQL takes a query for each step.
	one(`sql: "SELECT environment, countIf(status = 'failed') AS value, groupArray(certname) AS nodes FROM runs `+
		`WHERE ended_at >= $since AND ended_at < $until AND environment = 'db' GROUP BY ALL", window: 1h, above: 2`,
		"R 81-121 Environment db: the value is 3.")
	until = minute(82)
	expect(manualsRules(t)) // Each runs, and none has cause to fire.
	one("sql: SELECT 1 AS value, above: 0", "R Its query has no $until, and so cannot look at the past.")

	fails := func(sql, want string) {
		t.Helper()
		replay, err := s.Replay(t.Context(), fmt.Appendf(nil, "rules: [{name: R, above: 0, sql: %q}]", sql), epoch, minute(1))
		if err != nil || !strings.Contains(replay.Rules[0].Error, want) {
			t.Errorf("%s: got %+v, %v", sql, replay, err)
		}
	}
	fails("SELECT count() FROM runs", "no column named value")
	fails("SELECT 'many' AS value", "must be a number, not a String")
	fails("SELECT arrayJoin([1, 2]) AS value", "two rows")
	fails("TRUNCATE TABLE stored_runs", "privileges")
	if _, err := s.Replay(t.Context(), alert.BuiltIn, epoch.Add(-time.Hour), epoch.Add(-time.Minute)); err == nil || !strings.Contains(err.Error(), "no run is stored") {
		t.Errorf("before the first run: %v", err)
	}
}

func TestAFallbackCountsOnlyOnceItsRunIsStored(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, slices.Concat(testenv.FirstRuns("mail", 7, epoch, testenv.Denied), testenv.FirstRuns("web", 3, epoch, testenv.Healthy))...)
	// As between an insert's findings and its runs.
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "DELETE FROM stored_runs WHERE certname LIKE 'mail%' AND certname != 'mail01'")

	replay, err := s.Replay(t.Context(), []byte("rules: [{name: R, signal: fallback_rate, above: 0}]"), epoch, minute(10))
	if err != nil {
		t.Fatal(err)
	}
	if alerts := replay.Rules[0].Alerts; len(alerts) != 1 || !strings.HasPrefix(alerts[0].PeakSummary, "1 of 4 runs fell back") {
		t.Errorf("got %+v", replay.Rules[0])
	}
}
