package query_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
	"github.com/runtrail/runtrail/query"
)

func TestTwoHundredNodesWithAVaryingErrorAreOneProblem(t *testing.T) {
	s, random := testenv.Start(t), rand.New(rand.NewPCG(3, 4))
	var runs []*run.Run
	forms := slices.Sorted(maps.Keys(samples.VaryingTexts))
	for i := range 200 {
		r := playRecent(time.Hour, fmt.Sprintf("web%03d.example.test", i), "ok")[0]
		r.Status, runs = run.Failed, append(runs, r)
		for _, form := range forms {
			r.ResourceEvents = append(r.ResourceEvents, run.ResourceEvent{
				Resource: "Exec[" + form + "]", Status: "failure", Manifest: "/code/site.pp:7",
				Message: "Execution of 'deploy' returned 1: cannot use " + samples.VaryingTexts[form](random, r.Certname) + " for now",
			})
		}
	}
	s.Store(t, runs...)
	s.Expect(t, "SELECT count(), min(nodes), groupUniqArray(manifest) FROM problems("+always+")", fmt.Sprint(len(forms), ` 200 ["/code/site.pp:7"]`))
	s.Expect(t, "SELECT message FROM problems("+always+") WHERE message LIKE '%request%'",
		"Exec[a request's id]: Execution of 'deploy' returned <n>: cannot use request id: * for now")

	for i, job := range []string{"Backup", "backup"} { // Their errors share no word.
		r := playRecent(time.Hour, fmt.Sprint("db", i), "ok")[0]
		r.Status, r.ResourceEvents = run.Failed, []run.ResourceEvent{{Resource: "Exec[" + job + "]", Status: "failure", Message: job + "Error"}}
		s.Store(t, r)
	}
	s.Expect(t, "SELECT message FROM problems("+always+") WHERE nodes = 2", "Exec[Backup]: BackupError")
}

func TestCheckSQLAndPagesGiveOneReasonAndRemedy(t *testing.T) {
	s := testenv.Start(t)
	var runs []*run.Run
	for i, name := range samples.Names(t, "causes/*") {
		for n, r := range samples.Runs(t, name) {
			r.Certname, r.StartedAt = fmt.Sprintf("node%02d", i), time.Now().Add(time.Duration(n-10)*time.Hour)
			runs = append(runs, r)
		}
	}
	s.Store(t, runs...)
	var want []string
	for _, r := range runs {
		d := diagnose.Run(r)
		want = append(want, strings.TrimSpace(d.Reason+" "+explain.RemedyOfRun(&d)))
	}
	s.Expect(t, "SELECT trimRight(reason || ' ' || remedy) FROM runs ORDER BY certname, started_at", want...)

	var shown []string
	for _, p := range testenv.GetJSON[struct {
		Problems []struct{ Reason, Remedy, Manifest, Evidence string }
	}](t, s.URL+"/api/v1/findings?range=all&state=any").Problems {
		if p.Reason != diagnose.KindSilent {
			shown = append(shown, strings.Join([]string{p.Reason, p.Manifest, p.Evidence, p.Remedy}, " "))
		}
	}
	slices.Sort(shown)
	s.Expect(t, "SELECT concatWithSeparator(' ', reason, manifest, evidence, remedy) FROM problems("+always+") WHERE reason != 'silent' ORDER BY ALL", shown...)
	s.Expect(t, "SELECT DISTINCT evidence, detail FROM run_problems WHERE reason = 'service_failed'",
		`nginx: [emerg] unknown directive "gzipp" in /etc/nginx/nginx.conf:17 2 resources skipped because of it`)
}

// The views are the home of these rules, and the stories hold them to the same verdicts.
func TestASeriesFindsWhatTheViewsDo(t *testing.T) {
	for certname, story := range stories {
		var series diagnose.Series
		found := map[diagnose.Kind][]string{}
		for i, r := range play(certname, story.runs) {
			series = append(series, new(diagnose.Run(r)))
			for _, one := range series.Findings() {
				found[one.Kind] = append(found[one.Kind], fmt.Sprint(i+1))
			}
		}
		for _, kind := range []diagnose.Kind{diagnose.KindChangesEveryRun, diagnose.KindFlapping, diagnose.KindStaleCatalog} {
			_, want, _ := strings.Cut(story.want, kind+"[")
			want, _, _ = strings.Cut(want, "]")
			if withinRuns := kind == diagnose.KindFlapping && strings.Contains(story.runs, "denied"); !withinRuns && strings.Join(found[kind], ",") != want {
				t.Errorf("%s has %s in the runs %s, want %s", certname, kind, found[kind], want)
			}
		}
	}
}

func TestAProblemIsBackOnceItHadClearedEverywhere(t *testing.T) {
	s := testenv.Start(t)
	failing := playRecent(4*time.Hour, "fails-again", "package ok ok package")
	s.Store(t, slices.Concat(
		failing[:3],
		playRecent(4*time.Hour, "flickers", "bad-fact ok bad-fact"),
		playRecent(4*time.Hour, "first", "empty ok ok"), playRecent(2*time.Hour, "second", "empty"),
		playRecent(4*time.Hour, "heals", "unset ok ok unset"), playRecent(4*time.Hour, "never-heals", "unset unset unset unset"),
	)...)
	const back = "SELECT cause, dateDiff('minute', first_seen, back_at) FROM problems(" + always + ") WHERE back_at IS NOT NULL ORDER BY ALL"
	s.Expect(t, back, "empty_catalog 120")
	s.Store(t, failing[3])
	s.Expect(t, back, "empty_catalog 120", "resource 90")
	if page := testenv.Get(t, s.URL+"/findings"); strings.Count(page, ">back</span>") != 2 {
		t.Errorf("the page does not mark those two:\n%s", page)
	}

	// A bout that began before the runs that the judge reads again stays whole.
	long := playRecent(60*time.Hour, "long", strings.Repeat("denied ", 110))
	s.Store(t, long[:109]...)
	s.Store(t, long[109])
	s.Expect(t, "SELECT length(bouts), bouts[1].first = first_run_at FROM stored_nodes FINAL WHERE certname = 'long'", "1 1")
}

func TestErrorsAndFindingsCanBeAcceptedInTheFileAndByHand(t *testing.T) {
	later := time.Now().Add(time.Hour)
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.Accepted = []policy.Acceptance{
			{Match: policy.Match{"message": "Package[ntp]*", "certname": "filed"}, Reason: "filed", Expires: later},
			{Match: policy.Match{"certname": "web2"}, Reason: "names no error", Expires: later},
		}
	})
	s.Store(t, slices.Concat(
		playRecent(time.Hour, "filed", "package"), playRecent(time.Hour, "web1", "package"), playRecent(time.Hour, "web2", "package"),
		playRecent(time.Hour, "empty1", "empty"),
	)...)
	states := "SELECT certname, state, accepted_reason FROM node_problems(" + always + ") ORDER BY ALL"
	s.Expect(t, states, "empty1 active ", "filed accepted filed", "web1 active ", "web2 active ")

	accept := func(kind, more string, status int) {
		t.Helper()
		id := s.Rows(t, "SELECT any(problem_id) FROM run_problems WHERE kind = '"+kind+"'")[0]
		if got := testenv.Do(t, http.MethodPost, s.URL+"/api/v1/acceptances", `{"problem_id": "`+id+`", `+more+`}`); got.Status != status {
			t.Fatalf("%s is answered %d %s", more, got.Status, got.Body)
		}
	}
	accept("error", `"reason": " ", "expires": "2099-01-01"`, http.StatusBadRequest)
	accept("error", `"reason": "past", "expires": "2020-01-01"`, http.StatusBadRequest)
	accept("error", `"reason": "slip", "expires": "2099-01-01", "nodes": ["web1", "empty1"]`, http.StatusBadRequest)
	accept("error", `"reason": "some", "expires": "2099-01-01", "nodes": ["WEB1"]`, http.StatusOK)
	accept("empty_catalog", `"reason": "all", "expires": "2099-01-01"`, http.StatusOK)
	s.Store(t, playRecent(time.Hour, "empty2", "empty")...)
	s.Expect(t, states, "empty1 accepted all", "empty2 accepted all", "filed accepted filed", "web1 accepted some", "web2 active ")
	const health = "SELECT arrayStringConcat(groupArray(health), ' ') FROM (SELECT health FROM node_health ORDER BY certname)"
	s.Expect(t, health, "ok ok failed failed failed")

	undo := s.Rows(t, "SELECT acceptance_id FROM accepted_findings WHERE reason = 'all'")[0]
	if got := testenv.Do(t, http.MethodDelete, s.URL+"/api/v1/acceptances/"+undo, ""); got.Status != http.StatusOK {
		t.Fatal(got.Body)
	}
	s.Expect(t, health, "degraded degraded failed failed failed")
	s.Expect(t, "SELECT reason, nodes, undone, expired FROM accepted_findings WHERE acceptance_id != '' ORDER BY ALL", "all [] true true", `some ["web1"] false false`)

	// Erasing its only node must not leave an acceptance for all.
	if got := testenv.Do(t, http.MethodPost, s.URL+"/api/v1/erase", `{"certnames": ["web1"], "confirm": true}`); got.Status != http.StatusOK {
		t.Fatal(got.Body)
	}
	s.Expect(t, "SELECT reason FROM accepted_findings WHERE acceptance_id != ''", "all")
}

func TestAFailedRunCountsUnderEachErrorThatIsNotAccepted(t *testing.T) {
	s := testenv.Start(t)
	r := playRecent(time.Hour, "web1", "ok")[0]
	r.Status, r.ResourceEvents = run.Failed, []run.ResourceEvent{
		{Resource: "Package[old]", Status: "failure", Message: "Execution of 'apt-get' returned 100: E: Unable to locate package old"},
		{Resource: "Exec[enrol]", Status: "failure", Message: "'enrol' returned 1 instead of one of [0]"},
	}
	s.Store(t, r)
	counted := query.Signal{Subject: query.Failures, Window: 3 * time.Hour, Selection: query.Selection{By: []string{"reason"}}}.Sightings(query.Now(time.Now())).SQL
	counted = "SELECT commonest_reason, counted FROM (" + counted + ") ORDER BY ALL"
	accept := func(reason string) {
		t.Helper()
		id := s.Rows(t, "SELECT problem_id FROM run_problems WHERE reason = '"+reason+"'")[0]
		if got := testenv.Do(t, http.MethodPost, s.URL+"/api/v1/acceptances", `{"problem_id": "`+id+`", "reason": "Known.", "expires": "2099-01-01"}`); got.Status != http.StatusOK {
			t.Fatal(got.Body)
		}
	}
	s.Expect(t, counted, "command_failed 1", "package_not_found 1")
	accept("package_not_found")
	s.Expect(t, counted, "command_failed 1")
	accept("command_failed")
	s.Expect(t, counted)
}

func TestUnlistedErrorsCannotBeAccepted(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) {
		c.Policy.Accepted = []policy.Acceptance{{Match: policy.Match{"kind": "error"}, Reason: "Known.", Expires: time.Now().Add(time.Hour)}}
	})
	wrecked := testenv.Healthy
	for i := range 101 {
		wrecked.Failures = append(wrecked.Failures, fmt.Sprintf("Package[lib%d]", i))
	}
	s.Store(t, testenv.FirstRuns("web", 1, time.Now().Add(-time.Hour), wrecked)...)
	s.Expect(t, "SELECT reason FROM node_problems("+always+") WHERE kind = 'error' AND state != 'accepted'", "too_many_errors")
	counted := query.Signal{Subject: query.Failures, Window: 3 * time.Hour}.Sightings(query.Now(time.Now())).SQL
	s.Expect(t, "SELECT counted FROM ("+counted+")", "1")

	id := s.Rows(t, "SELECT problem_id FROM run_problems WHERE reason = 'too_many_errors'")[0]
	if got := testenv.Do(t, http.MethodPost, s.URL+"/api/v1/acceptances", `{"problem_id": "`+id+`", "reason": "Known.", "expires": "2099-01-01"}`); got.Status != http.StatusBadRequest {
		t.Errorf("accepting it gave %d: %s", got.Status, got.Body)
	}
}

func TestAFirstSyncOfOneExternalFactShowsANewNode(t *testing.T) {
	s := testenv.Start(t)
	s.Store(t, slices.Concat(samples.Runs(t, "puppet8/one-plugin-failed.yaml"), samples.Runs(t, "puppet8/one-plugin-worked.yaml"))...)
	s.Expect(t, "SELECT kind FROM findings("+always+") WHERE kind != 'silent'", "first_run_failure")
}
