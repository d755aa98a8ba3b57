package query_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// during is a compile in the middle of a run.
func during(r *run.Run, messages ...string) *run.Compile {
	c := &run.Compile{Compiler: "c1", Certname: r.Certname, At: r.StartedAt.Add(4 * time.Second), Outcome: run.Compiled, Environment: r.Environment}
	for _, message := range messages {
		c.Logs = append(c.Logs, run.Log{Time: c.At, Level: "warning", Source: "Puppet", Message: message})
	}
	return c
}

func records(compiles ...*run.Compile) (all []queue.Record) {
	for _, c := range compiles {
		all = append(all, queue.Record{Compile: c})
	}
	return all
}

// found has, for each node with the finding, the places of its runs that have it.
func found(kind string) string {
	return `SELECT certname, arraySort(groupArrayIf(nth, run_id IN (SELECT run_id FROM run_problems WHERE kind = '` + kind + `'))) AS places
		FROM (SELECT certname, run_id, row_number() OVER (PARTITION BY certname ORDER BY started_at) AS nth FROM runs)
		GROUP BY certname HAVING notEmpty(places) ORDER BY certname`
}

func TestAnEmptyVariableHoldsUntilSomethingShowsThatItIsSet(t *testing.T) {
	t.Parallel()
	s, runs := testenv.Start(t), map[string][]*run.Run{}
	for certname, story := range map[string]string{
		"silenced": "", "neighbour": "", "restarted": "", "warned-again": "", "other-compiler": "", "has-fact": "", "next": "", "branch": "ok set-blue ok ok ok ok",
	} {
		if runs[certname] = play(certname, story); story == "" {
			runs[certname] = play(certname, "ok ok ok ok ok ok")
		}
		s.Store(t, runs[certname]...)
	}
	warns := func(certname string, nth int, variable, compiler string) *run.Compile {
		c := during(runs[certname][nth-1], "Interpolation failed with '"+variable+"', but compilation continuing; \n   (file & line not available)")
		c.Compiler = compiler
		return c
	}
	restart := func(compiler string) *run.Compile { // Between the third run and the fourth.
		return &run.Compile{Compiler: compiler, At: epoch.Add(70 * time.Minute), Line: uint32(len(compiler)), Outcome: run.Restarted}
	}
	set := during(runs["has-fact"][4])
	set.VariablesSet = []string{"e"}
	s.StoreRecords(t, records(
		warns("silenced", 2, "a", "c1"), warns("branch", 2, "a", "c1"), warns("has-fact", 2, "e", "c1"), set,
		warns("restarted", 2, "b", "c22"), restart("c22"),
		warns("warned-again", 2, "c", "c22"), warns("other-compiler", 2, "d", "c1"))...)
	s.Expect(t, found("empty_interpolation"),
		"branch [2]", "has-fact [2,3,4]", "other-compiler [2,3,4,5,6]", "restarted [2,3]", "silenced [2,3,4,5,6]", "warned-again [2,3]")

	// Another node took the warning first, so the silence about this one proved nothing.
	s.StoreRecords(t, records(warns("next", 4, "c", "c22"))...)
	s.Expect(t, "SELECT certname FROM findings("+always+") WHERE kind = 'empty_interpolation' AND active ORDER BY certname", "next", "other-compiler", "silenced", "warned-again")
	s.Expect(t, "SELECT message, nodes, runs, once_per_worker FROM warnings("+always+") WHERE message LIKE '%''a''%'",
		"Interpolation failed with 'a', but compilation continuing 2 2 true")
}

func TestACompileBelongsToTheRunThatWasGoingOn(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	lost := playRecent(30*time.Second, "lost", "broken")[0]
	next := playRecent(15*time.Second, "lost", "ok")[0]
	behind := playRecent(3*time.Minute, "behind", "ok")[0]
	failure, late := during(lost, "Could not find class ::ntp for lost on node lost"), during(behind, "Mind the gap")
	failure.Outcome, late.At = run.CompileFailed, time.Now().Add(-2*time.Second)
	s.Publish(t, next, behind)
	s.StoreRecords(t, records(failure, during(next, "Mind the gap"), late, late)...)
	s.WaitFor(t, "SELECT certname, outcome, run_id, reason FROM compiles("+always+") ORDER BY certname, logged_at",
		"behind compiled "+behind.ID().String()+" ", "lost failed  class_not_found", "lost compiled "+next.ID().String()+" ")
	s.Expect(t, "SELECT message, nodes, runs FROM warnings("+always+")", "Mind the gap 2 2")

	gone := during(playRecent(10*time.Minute, "never", "broken")[0], "Boom on node never")
	gone.Outcome = run.CompileFailed
	s.StoreRecords(t, records(gone)...)
	for path, want := range map[string]string{
		"/": "Compiles fail, and no report says so", "/warnings": "Boom on node never", "/nodes/lost": "Could not find class ::ntp",
		"/runs/" + next.ID().String(): "Mind the gap", "/warnings?warning=" + s.Rows(t, "SELECT warning_id FROM warnings("+always+")")[0]: behind.ID().String(),
	} {
		if page := testenv.Get(t, s.URL+path); !strings.Contains(page, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestACertificateThatRenewsItselfRaisesNothing(t *testing.T) {
	t.Parallel()
	s, now := testenv.Start(t), time.Now()
	began := now.Add(-100 * time.Minute)
	own := func(written time.Time, left time.Duration) run.Certificate {
		return run.Certificate{Kind: run.OwnCertificate, Subject: "own", ValidFrom: written.Add(-day), WrittenAt: written, ExpiresAt: began.Add(left)}
	}
	old, third := began.Add(-1000*day), began.Add(2*interval)
	due := own(old, 30*day+45*time.Minute) // From the third run on.
	patient, list, renewing := own(old, 20*day), own(old, 20*day), own(old, 29*day)
	patient.RenewSeconds, list.Kind, renewing.Kind = 10*86400, run.RevocationList, run.RevocationList
	var all []queue.Record
	for certname, had := range map[string][]run.Certificate{
		"due": {due}, "far": {own(old, 40*day)}, "renewed": {due, own(third.Add(time.Second), 90*day)}, "patient": {patient},
		"replaced": {own(old, 5*day), own(third.Add(-time.Minute), 1000*day)}, "list": {list}, "renewing-list": {renewing}, "unheard": {own(old, 45*time.Minute)},
		"every-run": {own(began, 7*day), own(began.Add(interval), 7*day), own(third, 7*day), own(began.Add(3*interval), 7*day)},
	} {
		s.Store(t, playFrom(began, certname, "ok ok ok ok")...)
		for _, one := range had {
			all = append(all, queue.Record{Certificates: &run.Certificates{Certname: certname, ReadAt: slices.MaxFunc([]time.Time{one.WrittenAt, began}, time.Time.Compare), All: []run.Certificate{one}}})
		}
	}
	s.StoreRecords(t, all...)
	s.WaitFor(t, found("certificate_expiring"), "due [3,4]", "list [1,2,3,4]", "replaced [1,2]", "unheard [1,2]")
	s.Expect(t, "SELECT certname FROM certificates WHERE of_fleet", "renewing-list")
}

func TestSinceWhenANodeIsAsItIs(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	stories := map[string]string{
		"branch": "ok ok 50h ok set-blue broken set-blue", "back": "ok set-blue ok ok", "moved": "ok set-blue set-blue", "previews": "ok preview preview preview",
		"dry": "noop ok noop 30h noop", "long": strings.Repeat("ok 3h ", 45) + strings.Repeat("set-blue 3h ", 40),
	}
	var first, last []*run.Run
	for certname, story := range stories {
		runs := play(certname, story)
		if certname == "back" {
			runs[2].PuppetVersion, runs[3].PuppetVersion = "8.10.0", "8.10.0"
		}
		first, last = append(first, runs[:len(runs)-1]...), append(last, runs[len(runs)-1])
	}
	s.Store(t, first...)
	s.Store(t, last...)
	since := func(column string) string {
		return "(" + column + " - toDateTime('2026-03-02 22:00:00', 'UTC')) / 3600"
	}
	s.Expect(t, "SELECT certname, environment, usual_environment, "+since("environment_since")+", "+since("version_since")+", ifNull("+since("noop_since")+", -1) FROM nodes ORDER BY certname",
		"back production production 1 1 -1", "branch blue production 51.5 0 -1", "dry production production 0 0 1",
		"long blue production 157.5 0 -1", "moved blue blue 0.5 0 -1", "previews production production 0 0 -1")
	for filter, want := range map[string]string{"left_behind=on_a_branch": "branch long", "left_behind=any": "branch dry long", "puppet_version=8": "back"} {
		var got []string
		for line := range strings.Lines(testenv.Get(t, s.URL+"/nodes?format=csv&health=any&sort=certname&"+filter)) {
			got = append(got, strings.Split(line, ",")[0])
		}
		if strings.Join(got[1:], " ") != want {
			t.Errorf("%s has %s", filter, got)
		}
	}
}
