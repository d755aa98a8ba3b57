package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"
)

// This file lists what the manual of 5689e58 lets a site ask.

// question is a query, a path, or the arguments of "runtrail rules".
type question string

var (
	plainViews = []string{
		"runs", "run_logs", "run_events", "nodes", "node_health", "node_labels", "shipper_troubles", "run_problems", "accepted_findings",
	}
	rangedViews = []string{
		"findings", "problems", "node_problems", "run_findings", "fallback_runs", "plugin_churn", "flapping_runs", "stale_catalog_runs",
		"stale_code_runs", "resource_collapses", "cohort_failures", "first_run_failures", "repeated_changes", "compared_findings",
	}
)

// longestReplay bounds how far back a replay begins, since a folder of reports can span years.
const longestReplay = 10 * 24 * time.Hour

// everySignal has a rule for each signal and each key that narrows one.
const everySignal = `version: 1
rules:
  - {name: Fallbacks, signal: fallback_rate, window: 1h, above: 5%, by: [environment, cause]}
  - {name: Failures, signal: failure_rate, window: 1h, above: 10%, min_runs: 2, for: 10m, by: [labels.role]}
  - {name: Churn, signal: churn_seconds, window: 2h, above: 1, exclude: [{certname: "mixed01*"}]}
  - {name: Findings, signal: nodes_with_finding, above: 0, by: [finding]}
  - {name: Harm, signal: nodes_with_finding, above: 0, by: [impact, labels.datacenter], match: {finding: fallback}}
  - {name: Missing, signal: runs_received, window: 2h, below: 80%, by: [labels.role]}
  - {name: Own, signal: sql, window: 1h, above: 0, sql: "SELECT compiler, countIf(status = 'failed') AS value FROM runs WHERE ended_at >= $since AND ended_at < $until GROUP BY compiler"}
`

// period is a range of whole seconds.
type period struct{ since, until time.Time }

func (p period) arguments() string {
	return fmt.Sprintf("since = '%s', until = '%s'", p.since.UTC().Format(time.DateTime), p.until.UTC().Format(time.DateTime))
}

func (p period) parameters() string {
	return "since=" + p.since.UTC().Format(time.RFC3339) + "&until=" + p.until.UTC().Format(time.RFC3339)
}

var allTime = period{time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}

func selectAll(view string) question { return question("SELECT * FROM " + view) }

func plainViewQuestions() (questions []question) {
	for _, view := range plainViews {
		questions = append(questions, selectAll(view))
	}
	return questions
}

func rangedViewQuestions(p period) (questions []question) {
	for _, view := range rangedViews {
		questions = append(questions, selectAll(view+"("+p.arguments()+")"))
	}
	return append(questions,
		selectAll("fallback_rate("+p.arguments()+", step = 3600)"), selectAll("change_window("+p.arguments()+", commit = '')"))
}

// allQuestions takes the nodes, runs, problems and times to ask about from what the server has stored.
func allQuestions(t *testing.T, s *buildServer, rulesFile string, began time.Time) []question {
	t.Helper()
	var first, middle, late int64
	if _, err := fmt.Sscan(s.Rows(t, `SELECT quantileExact(0.05)(s), quantileExact(0.55)(s), quantileExact(0.8)(s) + 1
		FROM (SELECT toInt64(started_second) AS s FROM runs)`)[0], &first, &middle, &late); err != nil {
		t.Fatal(err)
	}
	most, part := period{time.Unix(first, 0), began}, period{time.Unix(middle, 0), time.Unix(late, 0)}
	commit := s.Rows(t, "SELECT argMax(code_commit, (code_commit != '', started_at, run_id)) FROM runs")[0]

	questions := append(plainViewQuestions(), rangedViewQuestions(allTime)...)
	questions = append(questions, rangedViewQuestions(part)...)
	questions = append(questions, selectAll(fmt.Sprintf("change_window(%s, commit = '%s')", part.arguments(), commit)))
	for _, path := range append(listPaths(most, part, commit), detailPaths(t, s, most)...) {
		questions = append(questions, question("/api/v1/"+path))
	}
	replayFrom := time.Unix(max(first, late-int64(longestReplay.Seconds())), 0)
	replayUntil := time.Unix(min(began.Unix(), replayFrom.Add(2*longestReplay).Unix()), 0)
	replay := fmt.Sprintf("test --since=%s --until=%s", replayFrom.UTC().Format(time.RFC3339), replayUntil.UTC().Format(time.RFC3339))
	return append(questions, "/metrics", question(replay), question(replay+" "+rulesFile))
}

func listPaths(most, part period, commit string) []string {
	paths := []string{
		"overview", "overview?range=30d", "overview?" + part.parameters(),
		"findings", "findings?state=any&limit=1000&" + most.parameters(), "findings?state=any&" + part.parameters(),
		"findings?state=accepted", "findings?state=cleared&range=30d", "findings?finding=error&state=any", "findings?search=forbidden", "findings?limit=2",
		"change-window?" + part.parameters(), "change-window?label=role=web&commit=" + commit + "&" + part.parameters(),
		"change-window?outcome=in_time&nodes=db01.example.com,nobody&" + part.parameters(),
		"alerts", "delivery",
	}
	for filter := range strings.FieldsSeq(`limit=1000 health=any&sort=certname&order=desc&limit=5 health=degraded health=silent health=retired
		finding=fallback label=role=db environment=blue status=failed search=mixed sort=failures_in_a_row sort=environment`) {
		paths = append(paths, "nodes?"+filter)
	}
	for filter := range strings.FieldsSeq(`limit=200 finding=any finding=flapping finding=cohort_failure fallback=cached_catalog impact=any cause=forbidden
		status=failed eventful=true text=cached resource=motd environment=green label=role=db compiler=compiler03 puppet_version=7.9.0`) {
		paths = append(paths, "runs?"+filter)
	}
	return append(paths, "runs?commit="+commit+"&"+part.parameters())
}

// detailPaths has a node and a run for each kind of finding, the nodes with wrong clocks, and the largest problems.
func detailPaths(t *testing.T, s *buildServer, most period) (paths []string) {
	found := "run_findings(" + allTime.arguments() + ")"
	for _, certname := range s.Rows(t, `SELECT DISTINCT name FROM (SELECT min(certname) AS name FROM findings(`+allTime.arguments()+`) GROUP BY kind
		UNION ALL SELECT certname FROM nodes WHERE clock_skew_seconds IS NOT NULL OR retired_by_hand LIMIT 4) ORDER BY name`) {
		paths = append(paths, "nodes/"+url.PathEscape(certname)+"?"+most.parameters())
	}
	for _, id := range s.Rows(t, "SELECT DISTINCT max(run_id) AS id FROM "+found+" GROUP BY kind ORDER BY id") {
		paths = append(paths, "runs/"+url.PathEscape(id))
	}
	for _, id := range s.Rows(t, "SELECT problem_id FROM problems("+most.arguments()+") ORDER BY runs DESC, problem_id LIMIT 2") {
		for _, list := range []string{"findings", "nodes", "runs"} {
			paths = append(paths, list+"?problem="+id+"&"+most.parameters())
		}
	}
	return paths
}
