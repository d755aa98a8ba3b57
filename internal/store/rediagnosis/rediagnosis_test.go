package rediagnosis_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store/rediagnosis"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	day      = 24 * time.Hour
	finished = "all stored runs have been diagnosed again"
)

// noon is that of a day in the past.
func noon(daysAgo int) time.Time {
	return time.Now().UTC().Truncate(day).Add(day/2).AddDate(0, 0, -daysAgo)
}

// threeDays has a run a day of the nodes denied01 and well01.
func threeDays() (runs []*run.Run) {
	denied, well := fleetsim.NewAgent("denied01", "7.9.0"), fleetsim.NewAgent("well01", "7.9.0")
	for _, start := range []time.Time{noon(4), noon(3), noon(2)} {
		runs = append(runs, denied.Run(start, testenv.Denied), well.Run(start, testenv.Healthy))
	}
	return runs
}

func alter(t *testing.T, s *testenv.Runtrail, table, change string) {
	t.Helper()
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "ALTER TABLE "+table+" "+change+" SETTINGS mutations_sync = 1")
}

// age makes the runs look as if older rules had stored them two hours ago.
func age(t *testing.T, s *testenv.Runtrail) {
	t.Helper()
	alter(t, s, "stored_runs", "UPDATE rules_version = 0, stored_at = stored_at - 7200, received_at = received_at - 7200 WHERE true")
	alter(t, s, "stored_findings", "UPDATE stored_at = stored_at - 7200, received_at = received_at - 7200 WHERE true")
}

// missFallbacks leaves of a node's runs what rules that knew no fallback would have stored.
func missFallbacks(t *testing.T, s *testenv.Runtrail, certname string) {
	t.Helper()
	alter(t, s, "stored_runs", "UPDATE fallbacks = [], findings = [], cause = 'none', cause_message = '' WHERE certname = '"+certname+"'")
	alter(t, s, "stored_findings", "DELETE WHERE certname = '"+certname+"'")
}

// inventFinding gives well01's runs one that today's rules do not make.
func inventFinding(t *testing.T, s *testenv.Runtrail) {
	t.Helper()
	testenv.Exec(t, s.Config.ClickHouseURL, `
		INSERT INTO stored_findings (certname, started_second, transaction_hash, kind, cause, version, holds, started_at)
		SELECT certname, started_second, transaction_hash, 'empty_catalog', 'empty_catalog', fullness, true, started_at FROM stored_runs WHERE certname = 'well01'
		SETTINGS distributed_foreground_insert = 1`)
}

func restart(t *testing.T, s *testenv.Runtrail) (*testenv.Runtrail, *testenv.Output) {
	t.Helper()
	log := testenv.NewOutput(t)
	s.Config.Log = log.Logger()
	return s.Restart(t), log
}

func judge(t *testing.T, s *testenv.Runtrail) {
	t.Helper()
	if err := s.Finish(t.Context(), time.Now()); err != nil {
		t.Fatal(err)
	}
}

var dayInLog = regexp.MustCompile(`day=\S+ done=\d+ runs=\d+`)

func expectDays(t *testing.T, log *testenv.Output, want ...string) {
	t.Helper()
	log.WaitFor(t, finished)
	if got := dayInLog.FindAllString(log.String(), -1); !slices.Equal(got, want) {
		t.Errorf("it went through %q, want %q", got, want)
	}
}

func step(daysAgo int, done, runs int) string {
	return fmt.Sprintf("day=%s done=%d runs=%d", noon(daysAgo).Format(time.DateOnly), done, runs)
}

func TestOldRunsComeOutAsIfTheyHadArrivedToday(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	s.Store(t, append(threeDays(), testenv.FirstRuns("same", 1, noon(2), testenv.Denied)...)...)
	want := map[string][]string{}
	for _, query := range []string{
		"SELECT * EXCEPT (received_at) FROM runs", "SELECT * FROM run_logs", "SELECT * FROM run_events", "SELECT * EXCEPT (received_at) FROM run_problems",
		"SELECT certname, cause, runs, active_findings FROM nodes", "SELECT sum(runs), sum(fallback_runs) FROM stored_half_hours FINAL",
	} {
		want[query] = s.Rows(t, query+" ORDER BY ALL")
	}
	s.Stop()
	age(t, s)
	missFallbacks(t, s, "denied01")
	inventFinding(t, s)
	alter(t, s, "stored_nodes", "UPDATE cause = 'none' WHERE certname = 'denied01'")
	alter(t, s, "stored_half_hours", "UPDATE fallback_runs = 0 WHERE true")

	s, log := restart(t, s)
	expectDays(t, log, step(2, 0, 7), step(3, 3, 7), step(4, 5, 7))
	judge(t, s)
	for query, rows := range want {
		if diff := cmp.Diff(rows, s.Rows(t, query+" ORDER BY ALL")); diff != "" {
			t.Errorf("%s (-new +diagnosed again):\n%s", query, diff)
		}
	}
	s.Expect(t, "SELECT DISTINCT certname FROM stored_runs FINAL WHERE rules_version = 0", "same01")
}

func TestAnOldRunThatOnlyChangedSomethingGetsItsClass(t *testing.T) {
	t.Parallel()
	s, changing := testenv.Start(t), testenv.Healthy
	changing.Changes = []string{"File[/etc/motd]"}
	s.Store(t, fleetsim.NewAgent("well01", "8.10.0").Run(noon(2), changing))
	s.Stop()
	age(t, s)
	alter(t, s, "stored_runs", "UPDATE rules_version = 2, `event.containment_path` = arrayMap(path -> []::Array(String), `event.containment_path`) WHERE true")

	s, log := restart(t, s)
	log.WaitFor(t, finished)
	s.Expect(t, "SELECT class FROM run_changes", "Profile::Base")
}

func TestARunWithoutItsInputGainsAndNeverLoses(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	s.Store(t, threeDays()...)
	s.Stop()
	age(t, s)
	missFallbacks(t, s, "denied01")
	inventFinding(t, s)
	alter(t, s, "stored_runs",
		"UPDATE whole_input = false, stated_environment = '', cached_catalog_status = '', server_used = '', other_resource_counts = map() WHERE true")

	s, log := restart(t, s)
	log.WaitFor(t, finished)
	s.Expect(t, "SELECT certname, kind, count() FROM run_problems GROUP BY ALL ORDER BY ALL", "denied01 fallback 3", "well01 empty_catalog 3")
	s.Expect(t, "SELECT DISTINCT compiler != '', environment, whole_input, cached_catalog_status, producer, length(other_resource_counts) FROM stored_runs FINAL",
		"1 production false   0")
}

func TestItResumesWithTheDaysThatAreLeft(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	s.Store(t, threeDays()...)
	s.Stop()
	age(t, s)
	s, log := restart(t, s)
	expectDays(t, log, step(2, 0, 6), step(3, 2, 6), step(4, 4, 6))

	s.Stop()
	alter(t, s, "stored_rediagnoses", "DELETE WHERE day = '"+noon(4).Format(time.DateOnly)+"'")
	s, log = restart(t, s)
	expectDays(t, log, step(4, 4, 6))

	// A process with the older rules has stored a run of a day that was done.
	s.Stop()
	alter(t, s, "stored_runs", "UPDATE stored_at = now() WHERE toDate(started_second) = '"+noon(3).Format(time.DateOnly)+"'")
	_, log = restart(t, s)
	expectDays(t, log, step(3, 4, 6))
}

func TestOldRunsSetOffNoAlertAndAreNoArrivals(t *testing.T) {
	t.Parallel()
	const rules = `rules:
  - {name: Fallbacks, signal: fallback_rate, above: 1%, min_runs: 1, min_affected: 1, window: 1h, by: certname}`
	s := testenv.Start(t)
	s.Store(t, testenv.FirstRuns("old", 1, time.Now().Add(-3*time.Hour), testenv.Denied)...)
	s.Stop()
	age(t, s)
	missFallbacks(t, s, "old01")
	s.Config.Alerts = alert.Settings{File: testenv.WriteFile(t, "rules.yaml", rules), Interval: 3 * time.Second}
	s, log := restart(t, s)
	log.WaitFor(t, finished)
	judge(t, s)
	s.Expect(t, "SELECT kind, received_at < now() - 3600 FROM run_problems", "fallback 1")
	s.Expect(t, "SELECT runs, last_received_at < now() - 3600 FROM nodes", "1 1")

	s.Store(t, testenv.FirstRuns("new", 1, time.Now().Add(-time.Minute), testenv.Denied)...)
	var alerts string
	testenv.Eventually(t, "the new run has its alert", func() bool {
		alerts = testenv.Get(t, s.URL+"/api/v1/alerts")
		return strings.Contains(alerts, "new01")
	})
	if strings.Contains(alerts, "old01") {
		t.Errorf("the alerts are %s", alerts)
	}
}

// holdTurn is a scrub or a rediagnosis that lasts until release is called.
func holdTurn(t *testing.T, s *testenv.Runtrail) (release func()) {
	q, holding, done := s.Queue(t), make(chan struct{}), make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		done <- q.WhileRewriting(ctx, func(ctx context.Context) error {
			close(holding)
			<-ctx.Done()
			return nil
		})
	}()
	select {
	case <-holding:
	case err := <-done:
		t.Fatal(err)
	}
	return func() {
		stop()
		<-done
	}
}

func TestItWaitsForAScrubAndEveryProcessShowsItsProgress(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	s.Store(t, threeDays()...)
	s.Stop()
	age(t, s)
	missFallbacks(t, s, "denied01")
	release := holdTurn(t, s)
	s, log := restart(t, s)
	web := testenv.Start(t, func(c *server.Config) { *c = s.Config; c.Role = server.Web })
	progress := func(of *testenv.Runtrail) *rediagnosis.Progress {
		return testenv.GetJSON[struct{ Rediagnosis *rediagnosis.Progress }](t, of.URL+"/api/v1/delivery").Rediagnosis
	}
	testenv.Eventually(t, "the other process shows it", func() bool { return progress(web) != nil })
	if got, want := *progress(s), (rediagnosis.Progress{Runs: 6, Day: noon(2).Format(time.DateOnly)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if page := testenv.Get(t, web.URL+"/delivery"); !strings.Contains(page, "0 of 6 runs done") {
		t.Errorf("the page is %s", page)
	}
	s.Expect(t, "SELECT countIf(notEmpty(fallbacks)) FROM runs", "0")

	release()
	log.WaitFor(t, finished)
	s.Expect(t, "SELECT countIf(notEmpty(fallbacks)) FROM runs", "3")
	testenv.Eventually(t, "neither shows it", func() bool { return progress(s) == nil && progress(web) == nil })
}

func TestAnEraseWaitsForItsTurn(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	s.Store(t, threeDays()...)
	defer holdTurn(t, s)()
	soon, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()
	if found, err := s.Erase(soon, api.Erase{Certnames: []string{"well01"}, Confirm: true}); err == nil {
		t.Errorf("it erased %+v", found)
	}
	s.Expect(t, "SELECT count() FROM runs", "6")
}
