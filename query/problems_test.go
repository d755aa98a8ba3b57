package query_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/natefinch/atomic"

	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestWhatHasOneCauseIsOneProblem(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, slices.Concat(
		playRecent(time.Hour, "churns", "blue blue+denied"),
		playRecent(2*time.Hour, "churned", "blue blue+denied blue blue"),
		playRecent(time.Hour, "harmless", "denied denied"),
		playRecent(90*time.Minute, "cached", "ok broken broken"),
		playRecent(time.Hour, "no-catalog", "broken"),
		playRecent(3*time.Hour, "alternates", "blue green blue green blue green"),
		playRecent(2*time.Hour, "emptied-once", "ok empty ok ok"),
		playRecent(90*time.Minute, "stranded", "blue blue+denied+broken blue"),
		playRecent(90*time.Minute, "other-server", "upgraded failover upgraded"),
		playRecent(72*time.Hour, "relapses", "package 70h package package"),
	)...)

	s.Expect(t, "SELECT cause, harmless, kinds, state, nodes, active_nodes, runs FROM problems("+always+") ORDER BY ALL",
		`compile false ["error","fallback","stale_catalog"] active 3 3 4`,
		`connection false ["plugin_churn"] active 1 1 2`,
		`connection true ["fallback"] active 1 1 1`,
		`empty_catalog false ["empty_catalog","resource_collapse"] cleared 1 0 1`,
		`flapping false ["flapping","plugin_churn"] active 1 1 4`,
		`forbidden false ["fallback","flapping","plugin_churn"] active 3 2 4`,
		`forbidden true ["fallback"] active 1 1 2`,
		`resource false ["error"] active 1 1 3`)
	s.Expect(t, "SELECT DISTINCT code_commit FROM run_problems WHERE certname = 'cached'", "")
	s.Expect(t, `
		SELECT dateDiff('minute', first_seen, began_at), dateDiff('minute', began_at, last_seen)
		FROM problems(since = now() - INTERVAL 1 DAY, until = now()) WHERE cause = 'resource'`, "4230 30")
}

func TestADeniedNodeRequestExplainsTheCompileThatItBreaks(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.Accepted = []policy.Acceptance{{Match: policy.Match{"certname": "accepted"}, Reason: "Known.", Expires: time.Now().Add(time.Hour)}}
	})
	const stranded = "blue blue+denied+no-fact blue+denied+no-fact blue+denied+no-fact"
	s.Store(t, slices.Concat(
		playRecent(100*time.Minute, "stranded", stranded), playRecent(100*time.Minute, "accepted", stranded),
		playRecent(40*time.Minute, "no-path", "blue+denied+no-key blue+denied+no-key"),
		playRecent(10*time.Minute, "own-fault", "set-blue+denied+no-fact"),
	)...)
	const problems = "SELECT cause, harmless, state FROM problems(" + always + ") WHERE problem_id IN (SELECT problem_id FROM run_problems WHERE certname = '%s') ORDER BY ALL"
	s.Expect(t, fmt.Sprintf(problems, "stranded"), "forbidden false active")
	s.Expect(t, fmt.Sprintf(problems, "no-path"), "forbidden false active", "hiera_key false active")
	s.Expect(t, fmt.Sprintf(problems, "own-fault"), "compile false active", "forbidden true active")
	s.Expect(t, "SELECT DISTINCT certname, impact, fallback_impact FROM run_problems JOIN runs USING (run_id, certname) WHERE kind = 'fallback' ORDER BY ALL",
		"accepted no_fresh_catalog no_fresh_catalog", "no-path no_fresh_catalog no_fresh_catalog", "own-fault none none", "stranded no_fresh_catalog no_fresh_catalog")
	// A node that fails needs attention, whatever has been accepted, and so does its cause.
	s.Expect(t, "SELECT state FROM problem_nodes("+always+") WHERE certname = 'accepted'", "active")
}

func TestARunChangesTheVerdictOnOthers(t *testing.T) {
	s, runs, boot := testenv.Start(t), play("a", "exec exec ok exec exec"), play("b", "-48h no-key 48h ok")
	const found = "SELECT kind FROM run_findings(" + always + ")"
	s.Store(t, runs[0], runs[1], runs[3], runs[4], boot[0])
	s.Expect(t, found, "changes_every_run")
	s.Publish(t, runs[2], boot[1])
	s.WaitFor(t, found, "first_run_failure")
}

func TestAnAcceptedFindingLeavesHealthAndStaysInSQL(t *testing.T) {
	file, log := filepath.Join(t.TempDir(), "accepted.yaml"), testenv.NewOutput(t)
	save := func(content string) {
		t.Helper()
		if err := atomic.WriteFile(file, strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	save(`accepted:
- {match: {kind: fallback, impact: none, labels: {role: mail}}, reason: on purpose, expires: 2099-01-01}
- {match: {message: "exec[w*]"}, reason: it must run, expires: 2099-01-01}
- {match: {certname: "fail?"}, reason: it always does, expires: 2099-01-01}
- {match: {certname: expired}, reason: for a while, expires: 2020-01-01}`)
	s := testenv.Start(t, func(c *server.Config) { c.AcceptedFile, c.Log = file, log.Logger() })
	s.StoreRecords(t, append(queue.RunRecords(slices.Concat(
		playRecent(time.Hour, "mail", "denied denied"),
		playRecent(time.Hour, "mail-harmed", "denied denied+broken"),
		playRecent(time.Hour, "other-role", "denied denied"),
		playRecent(time.Hour, "expired", "denied denied"),
		playRecent(time.Hour, "fails", "package"),
		playRecent(2*time.Hour, "exec", "exec exec exec exec"),
		playRecent(2*time.Hour, "exec-and-more", "exec+motd exec+motd exec+motd exec+motd"),
	)), withRole("mail", "mail"), withRole("mail-harmed", "mail"), withRole("other-role", "web"))...)

	s.Expect(t, "SELECT certname, health, accepted FROM node_health ORDER BY certname",
		`exec ok ["changes_every_run"]`, "exec-and-more degraded []", "expired degraded []", "fails failed []",
		`mail ok ["fallback"]`, "mail-harmed degraded []", "other-role degraded []")
	s.Expect(t, "SELECT certname, active, accepted_reason FROM findings("+always+") WHERE state = 'accepted' ORDER BY certname",
		"exec true it must run", "mail true on purpose")

	save("accepted: [{match: {kind: fallback}}]")
	log.WaitFor(t, "the entry has no reason")
	s.Expect(t, "SELECT count(), countIf(expired) FROM accepted_findings", "4 1")
	if page := testenv.Get(t, s.URL+"/findings"); !strings.Contains(page, "the entry has no reason") {
		t.Errorf("the page lacks the file's mistake:\n%s", page)
	}
	save("accepted: [{match: {certname: other-role}, reason: now this, expires: 2099-01-01}]")
	s.WaitFor(t, "SELECT certname FROM node_health WHERE health = 'ok'", "other-role")
}
