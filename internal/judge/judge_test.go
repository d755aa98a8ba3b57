package judge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

const (
	day    = 24 * time.Hour
	always = "(since = '2000-01-01 00:00:00', until = '2100-01-01 00:00:00')"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// rollUps read all that the judge keeps.
var rollUps = []string{
	`SELECT certname, environment, status, cause, code_commit, last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, runs,
		failures_in_a_row, usual_interval_seconds, cleared_before, active_findings FROM nodes ORDER BY certname`,
	"SELECT run_id, kind, subject, problem_id, detail, other_run_id FROM run_problems ORDER BY ALL",
	"SELECT problem_id, first_seen, began_at, nodes, runs FROM problems" + always + " WHERE cause != 'silent' ORDER BY ALL",
}

// troubledWeeks has 20 days of four nodes. One is well, one has spells of trouble, and two are broken for the last days.
func troubledWeeks(began time.Time) (runs []*run.Run) {
	random := rand.New(rand.NewPCG(7, 7))
	blue := fleetsim.NewEnvironment("blue", fleetsim.Module{Name: "nginx", Files: 3, Release: 1})
	troubles := []func(*fleetsim.Conditions){
		func(*fleetsim.Conditions) {},
		func(c *fleetsim.Conditions) { c.Failures = []string{"Package[ntp]"} },
		func(c *fleetsim.Conditions) { c.CatalogError = "Error 500 on SERVER: Syntax error" },
		func(c *fleetsim.Conditions) { c.Assigned, c.NodeError = blue, "Error 403 on SERVER: Forbidden request" },
		func(c *fleetsim.Conditions) { c.Changes = []string{"Exec[warm]"} },
	}
	for node, name := range []string{"well", "failing", "cached", "spells"} {
		agent, trouble := fleetsim.NewAgent(name, "7.9.0"), 0
		for hour := range 20 * 24 {
			switch {
			case name == "spells" && hour%12 == 0:
				trouble = random.IntN(len(troubles))
			case name != "spells" && hour == 12*24:
				trouble = node
			}
			conditions := testenv.Healthy
			troubles[trouble](&conditions)
			runs = append(runs, agent.Run(began.Add(time.Duration(hour)*time.Hour), conditions))
		}
	}
	slices.SortStableFunc(runs, func(a, b *run.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	return runs
}

func TestTheJudgeComesToTheSameByAnyDelivery(t *testing.T) {
	began := time.Now().Add(-20*day - time.Hour)
	runs := troubledWeeks(began)
	atOnce := testenv.Start(t)
	atOnce.Store(t, runs...)
	want := make([][]string, len(rollUps))
	for i, query := range rollUps {
		want[i] = atOnce.Rows(t, query)
	}
	atOnce.Expect(t, "SELECT certname, runs, failures_in_a_row, findings FROM node_health WHERE certname != 'spells' ORDER BY certname",
		`cached 480 0 ["fallback","stale_catalog"]`, "failing 480 192 []", "well 480 0 []")
	atOnce.Stop()

	judge.InSmallSteps(t)
	s := testenv.Start(t)
	between := func(first, last time.Duration) []*run.Run {
		return slices.DeleteFunc(slices.Clone(runs), func(r *run.Run) bool {
			return r.StartedAt.Before(began.Add(first)) || !r.StartedAt.Before(began.Add(last))
		})
	}
	s.Store(t, between(2*day, 19*day)...)
	s.Store(t, between(0, 2*day)...) // Late.
	s.Publish(t, between(18*day, 19*day)...)
	s.WaitUntilDrained(t)
	s.Store(t, between(19*day, 21*day)...)
	for i, query := range rollUps {
		s.WaitFor(t, query, want[i]...)
	}
	s.Expect(t, "SELECT certname, settled_before >= today() - 2 FROM stored_nodes FINAL WHERE certname IN ('well', 'failing') ORDER BY ALL", "failing 0", "well 1")
}

func TestAStartJudgesWhatTheLastProcessLeftAndNoMore(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, samples.Report(t, "changed.yaml"), samples.Report(t, "failed-resource.yaml"))
	s.Stop()
	url := s.Config.ClickHouseURL
	testenv.ExecOnRows(t, url, "TRUNCATE stored_nodes")
	testenv.ExecOnRows(t, url, "ALTER TABLE stored_runs UPDATE stored_at = stored_at - 7200 WHERE status = 'changed' SETTINGS mutations_sync = 1")
	testenv.Exec(t, url, "INSERT INTO stored_passes SELECT now() - 3600, max(rules) FROM stored_passes")
	s.Restart(t).WaitFor(t, "SELECT status FROM nodes", "failed")
}

func TestTheRollUpsForgetWhatTheRetentionRemoves(t *testing.T) {
	s := testenv.Start(t)
	agent, failing := fleetsim.NewAgent("web01", "7.9.0"), testenv.Healthy
	failing.Failures = []string{"Package[ntp]"}
	kept := agent.Run(time.Now().Add(-day), failing)
	s.Store(t, agent.Run(time.Now().Add(-9*day), failing), kept)
	s.Config.Retention = 5 * day
	s = s.Restart(t)
	s.WaitFor(t, "SELECT count() FROM runs", "1")
	s.Store(t, agent.Run(time.Now(), testenv.Healthy))
	s.Expect(t, "SELECT runs, toUnixTimestamp(first_run_at) FROM nodes", fmt.Sprint("2 ", kept.StartedAt.Unix()))
	s.Expect(t, "SELECT toUnixTimestamp(first_seen) FROM problems"+always, fmt.Sprint(kept.StartedAt.Unix()))
}

func TestNewRunsDoNotKeepALargeFleetFromBeingJudged(t *testing.T) {
	s, agent := testenv.Start(t), fleetsim.NewAgent("a", "7.9.0")
	today := time.Now().Truncate(day)
	s.Store(t, agent.Run(today.Add(-time.Hour), testenv.Healthy), agent.Run(today.Add(time.Second), testenv.Healthy))
	s.Stop()
	db, err := store.Open(s.Config.ClickHouseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if !judge.FleetKeepsUp(t, db) {
		t.Error("each new run sends it back to yesterday, so it never reaches today")
	}
}
