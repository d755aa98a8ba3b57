package query_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// stories has each node's runs, and its findings with the runs that have them, counting from 1.
var stories = map[string]struct{ runs, want string }{
	"first-sync":     {"blue blue", ""},
	"pinned":         {"blue blue blue blue", ""},
	"upgrade":        {"ok upgraded upgraded", ""},
	"rollback":       {"ok upgraded ok ok", ""},
	"migration":      {"blue blue green green", ""},
	"moved-back":     {"blue green green blue blue", ""},
	"test-run":       {"ok ok set-blue ok ok", ""},
	"weekly":         {"blue 168h green 168h blue 168h green 168h blue", ""},
	"slow-moves":     {"blue " + strings.Repeat("green ", 6) + strings.Repeat("blue ", 6) + "green", ""},
	"harmless":       {"set-blue+denied set-blue+denied", "fallback[1,2]"},
	"harmless-moves": {"denied set-blue+denied denied", "fallback[1,2,3]"},
	"cached":         {"ok broken ok", "fallback[2]"},

	"classic":        {"blue blue+denied blue+denied blue", "fallback[2,3] flapping[2,3] plugin_churn[2,3]"},
	"classic-first":  {"blue+denied", "fallback[1]"},
	"alternating":    {"blue green blue green blue blue", "flapping[4,5] plugin_churn[3,4,5]"},
	"stranded":       {"blue blue+denied+broken blue+denied+broken blue", "fallback[2,3] plugin_churn[2,4]"},
	"stranded-often": {"blue blue+denied+broken blue blue+denied+broken blue", "fallback[2,4] plugin_churn[2,3,4,5]"},
	"other-server":   {"upgraded failover upgraded", "fallback[2] plugin_churn[2,3]"},

	"emptied":       {"ok ok empty empty ok", "empty_catalog[3,4] resource_collapse[3,4]"},
	"always-empty":  {"empty empty", "empty_catalog[1,2]"},
	"collapsed":     {"ok tiny tiny tiny", "resource_collapse[2,3,4]"},
	"new-normal":    {"ok ok tiny 169h tiny", "resource_collapse[3]"},
	"trimmed":       {"ok ok smaller", ""},
	"one-big-run":   {"ok ok huge ok ok", ""},
	"applied-aside": {"ok ok apply+tiny ok", ""},

	"boot":            {"no-key+bad-fact ok", "fact_error[1] first_run_failure[1]"},
	"boot-second-try": {"broken no-key ok", "first_run_failure[2]"},
	"boot-never-well": {"no-key no-key", ""},
	"boot-other-way":  {"broken ok", ""},
	"key-lost-later":  {"ok no-key ok", "fallback[2]"},
	"there-before":    {"no-plugins+no-key no-plugins", ""},
	"came-later":      {"2h no-plugins+no-key no-plugins", "first_run_failure[1]"},

	"restless":       {"exec exec+motd exec exec exec ok", "changes_every_run[4,5]"},
	"three-deploys":  {"motd motd motd ok motd", ""},
	"taking-turns":   {"exec motd exec motd exec", ""},
	"pending":        {"noop+exec noop+exec noop+exec noop+exec noop+exec", ""},
	"noop-between":   {"exec exec noop+exec exec exec", "changes_every_run[5]"},
	"always-failing": {"package package package package", ""},

	"living-on-cache": {"ok broken broken broken ok", "fallback[2,3,4] stale_catalog[3,4]"},
	"rare-runs":       {"ok 6h broken", "fallback[2] stale_catalog[2]"},
	"frozen":          {"ok frozen frozen 24h frozen", "stale_catalog[4]"},
	"masterless":      {"apply+unset apply", "empty_interpolation[1]"},
}

func playAll() (runs []*run.Run) {
	for _, certname := range slices.Sorted(maps.Keys(stories)) {
		runs = append(runs, play(certname, stories[certname].runs)...)
	}
	return runs
}

// verdicts returns each node's findings, spelt as in [stories].
func verdicts(t *testing.T, server *testenv.Runtrail) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, row := range server.Rows(t, `
		SELECT certname, kind || toString(arraySort(groupArray(number)))
		FROM run_findings(`+always+`) AS found
		JOIN (SELECT run_id, row_number() OVER (PARTITION BY certname ORDER BY started_at) AS number FROM runs) AS numbered USING (run_id)
		GROUP BY certname, kind ORDER BY kind`) {
		certname, finding, _ := strings.Cut(row, " ")
		found[certname] = strings.TrimSpace(found[certname] + " " + finding)
	}
	return found
}

func misjudged(t *testing.T, server *testenv.Runtrail) (mistakes []string) {
	t.Helper()
	found := verdicts(t, server)
	for certname, story := range stories {
		if found[certname] != story.want {
			mistakes = append(mistakes, fmt.Sprintf("%s (%s): found %q, want %q", certname, story.runs, found[certname], story.want))
		}
	}
	return mistakes
}

func TestDetections(t *testing.T) {
	server := testenv.Start(t)
	server.Store(t, playAll()...)
	for _, mistake := range misjudged(t, server) {
		t.Error(mistake)
	}

	t.Run("details give the figures", func(t *testing.T) {
		server.Expect(t, "SELECT kind, detail FROM findings("+always+") WHERE kind != 'silent' AND certname IN ('boot', 'collapsed', 'restless', 'frozen', 'masterless') ORDER BY kind",
			"changes_every_run Exec[warm]",
			"empty_interpolation ::site",
			"fact_error role",
			"first_run_failure no value for the Hiera key classes; a fact in the hierarchy was probably missing at boot",
			"resource_collapse 17 resources, down from 107",
			"stale_catalog no fresh catalog since 2026-03-02 22:00:00 UTC")
	})
	t.Run("the range does not change a verdict", func(t *testing.T) {
		const query = "SELECT run_id, kind, detail, churn_seconds FROM %s(since = '%s', until = '%s') " +
			"WHERE kind NOT IN ('fallback', 'empty_catalog', 'fact_error', 'empty_interpolation') ORDER BY ALL"
		for _, stretch := range [][2]time.Duration{{0, time.Hour}, {time.Hour, 90 * time.Minute}, {90 * time.Minute, 3 * time.Hour}} {
			since, until := epoch.Add(stretch[0]).Format(time.DateTime), epoch.Add(stretch[1]).Format(time.DateTime)
			judgedWhole := server.Rows(t, fmt.Sprintf(query, "run_findings", since, until))
			server.Expect(t, fmt.Sprintf(query, "compared_findings", since, until), judgedWhole...)
		}
	})
}

func TestDetectionsDoNotDependOnOrderOrRepeats(t *testing.T) {
	server, random := testenv.Start(t), rand.New(rand.NewPCG(1, 2))
	runs := playAll()
	deliveries := slices.Concat(runs, runs, runs[:len(runs)/2])
	random.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
	for batch := range slices.Chunk(deliveries, 40) {
		server.Publish(t, batch...)
	}
	server.WaitUntilDrained(t)

	server.Expect(t, "SELECT count() FROM runs", fmt.Sprint(len(runs)))
	testenv.Eventually(t, "the judge has caught up", func() bool { return len(misjudged(t, server)) == 0 })
}

// The judge then asks only about the kinds that the newest runs make it suspect.
func TestDetectionsFollowRunsThatArriveOneByOne(t *testing.T) {
	server := testenv.Start(t)
	byTime := map[time.Time][]*run.Run{}
	for _, r := range playAll() {
		step := r.StartedAt.Truncate(interval)
		byTime[step] = append(byTime[step], r)
	}
	for _, step := range slices.SortedFunc(maps.Keys(byTime), time.Time.Compare) {
		server.Store(t, byTime[step]...)
	}
	for _, mistake := range misjudged(t, server) {
		t.Error(mistake)
	}
	expectSumsToAgree(t, server)
}

func TestAFindingClearsAfterTwoFreshRunsWithoutIt(t *testing.T) {
	server := testenv.Start(t)
	server.Store(t, slices.Concat(
		play("a-still", "ok denied"),
		play("b-one-run", "denied ok"),
		play("c-two-runs", "denied ok ok"),
		play("d-no-fresh-catalog", "denied ok blue+broken blue+broken"),
		play("e-relapse", "denied ok ok denied"),
	)...)
	const query = "SELECT certname, active, runs FROM findings(%s) WHERE kind = 'fallback' ORDER BY certname"
	server.Expect(t, fmt.Sprintf(query, always),
		"a-still true 1", "b-one-run true 1", "c-two-runs false 1", "d-no-fresh-catalog true 1", "e-relapse true 2")
	// "active" is the state now, also when the range ends earlier.
	server.Expect(t, fmt.Sprintf(query, "since = '2026-03-02 22:00:00', until = '2026-03-02 22:10:00'"),
		"b-one-run true 1", "c-two-runs false 1", "d-no-fresh-catalog true 1", "e-relapse true 1")
}

func TestFallbackRate(t *testing.T) {
	server := testenv.Start(t)
	server.Publish(t, slices.Concat(play("a", "ok ok ok broken"), play("b", "ok denied failover+denied ok"))...)
	server.WaitUntilDrained(t)
	server.Expect(t, `
		SELECT time, runs, fallback_runs, rate, harmful_runs, node_definition, cached_catalog, server_failover, by_worst
		FROM fallback_rate(`+always+`, step = 3600)`,
		`2026-03-02T22:00:00Z 4 1 0.25 0 1 0 0 {"node_definition":1}`,
		`2026-03-02T23:00:00Z 4 2 0.5 1 1 1 1 {"cached_catalog":1,"node_definition":1}`)
	server.Expect(t, "SELECT certname, fallbacks, cause FROM fallback_runs("+always+") ORDER BY started_at",
		`b ["node_definition"] forbidden`, `b ["server_failover","node_definition"] connection`, `a ["cached_catalog"] compile`)
}

func TestChurnAcrossRunsLeavesOutTheWaitBetweenThem(t *testing.T) {
	server, runs := testenv.Start(t), play("a", "blue blue+denied+broken blue")
	server.Publish(t, append(runs, samples.Report(t, "churn.yaml.gz"))...)
	server.WaitUntilDrained(t)

	sync := func(r *run.Run) float64 {
		lines := slices.DeleteFunc(slices.Clone(r.Logs), func(line run.Log) bool { return !slices.Contains(line.Tags, "plugin") })
		return lines[len(lines)-1].Time.Sub(lines[0].Time).Seconds()
	}
	server.Expect(t, "SELECT certname, within_run, across_runs, plugins_restored, churn_seconds FROM plugin_churn("+always+") ORDER BY started_at",
		fmt.Sprintf("a false true 0 %.4g", sync(runs[1])),
		fmt.Sprintf("a false true 5 %.4g", sync(runs[2])),
		"app02.example.test true false 263 8.095")
}

func TestANodesEnvironmentIsThatOfItsLastFreshCatalog(t *testing.T) {
	server := testenv.Start(t)
	server.Publish(t, slices.Concat(play("a", "blue blue+denied+broken"), play("b", "broken"))...)
	server.WaitFor(t, "SELECT certname, environment, status, last_fresh_catalog_at, runs FROM nodes ORDER BY certname",
		"a blue failed 2026-03-02T22:00:00Z 2", "b production failed null 1")
}
