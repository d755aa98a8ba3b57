package ingest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// post sends a body as Puppet Server's http processor does, and returns the status and the answer.
func post(t *testing.T, url string, body []byte) string {
	t.Helper()
	response, err := http.Post(url, "application/x-yaml; charset=UTF-8", bytes.NewReader(body))
	if err != nil {
		t.Error(err)
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func aged(age time.Duration) *run.Run {
	return &run.Run{Certname: age.String(), StartedAt: time.Now().Add(-age)}
}

func TestAPostedReportIsStoredWhole(t *testing.T) {
	s, report := testenv.Start(t), samples.Report(t, "churn.yaml.gz")
	zipped, err := os.ReadFile(samples.Path("reports/churn.yaml.gz"))
	if err != nil {
		t.Fatal(err)
	}
	for path, body := range map[string][]byte{"/reports": samples.Text(t, "reports/churn.yaml.gz"), "/reports/upload": zipped} {
		if got, want := post(t, s.URL+path, body), fmt.Sprintf("202 {\"run_id\":%q,\"runs\":1}\n", report.ID()); got != want {
			t.Errorf("%s answered %s, want %s", path, got, want)
		}
	}
	s.WaitUntilDrained(t)

	s.Expect(t, "SELECT run_id, status, environments, fallbacks, cause, plugins_restored, churn_seconds > 8 FROM runs",
		report.ID().String()+` unchanged ["production","r1"] ["node_definition"] forbidden 263 1`)
	s.Expect(t, "SELECT count(), argMax(message, line) FROM run_logs", fmt.Sprint(len(report.Logs), " ", report.Logs[len(report.Logs)-1].Message))
	s.Expect(t, "SELECT type, count() FROM run_events GROUP BY type ORDER BY min(position)",
		"fallback 1", "plugin_removed 4", "environment_switch 1", "plugin_added 295")
}

func TestReportsThatArriveTogetherAreAllStored(t *testing.T) {
	s, template := testenv.Start(t), samples.Text(t, "reports/changed.yaml")
	var senders sync.WaitGroup
	for i := range 64 {
		senders.Go(func() {
			if answer := post(t, s.URL+"/reports", bytes.ReplaceAll(template, []byte("web01"), fmt.Append(nil, "web", i))); !strings.HasPrefix(answer, "202") {
				t.Error(answer)
			}
		})
	}
	senders.Wait()
	s.WaitFor(t, "SELECT count() FROM runs", "64")
}

func TestTheFullestCopyWins(t *testing.T) {
	s, full := testenv.Start(t), samples.Report(t, "failed-resource.yaml")
	poor := *full
	poor.Logs, poor.ResourceEvents, poor.StartedAt = full.Logs[:2], nil, full.StartedAt.Truncate(time.Millisecond)
	testenv.ExecOnRows(t, s.Config.ClickHouseURL, "SYSTEM STOP MERGES stored_runs") // The views must not wait for one.
	for _, copied := range []*run.Run{&poor, full, &poor} {
		s.Publish(t, copied)
		s.WaitUntilDrained(t)
	}
	s.Expect(t, "SELECT count() FROM runs", "1")
	s.Expect(t, "SELECT uniqExact(run_id), count() FROM run_logs", fmt.Sprint(1, len(full.Logs)))
	s.WaitFor(t, "SELECT cause FROM run_problems", "resource")
}

func TestImportCountsAndRetention(t *testing.T) {
	const day = 24 * time.Hour
	s := testenv.Start(t, func(c *server.Config) { c.Retention = 400 * day })
	var runs []*run.Run
	for days := range 150 { // More days than one insert may span by default.
		runs = append(runs, aged(time.Duration(days)*2*day))
	}
	runs[149].Status, runs[149].Logs, runs[149].ResourceEvents = run.Failed, []run.Log{{Message: "old"}}, []run.ResourceEvent{{Status: "failure"}}
	s.Store(t, runs[0])
	counts := s.Store(t, append(runs, runs[1], aged(401*day))...)
	if want := (api.ImportCounts{Stored: 149, Known: 2, TooOld: 1}); counts.ImportCounts != want {
		t.Errorf("got %+v, want %+v", counts, want)
	}
	const parts = "SELECT (SELECT count() FROM run_problems), (SELECT count() FROM run_logs), (SELECT count() FROM run_events)"
	s.Expect(t, parts, "1 1 1")

	log := testenv.NewOutput(t)
	s.Config.Retention, s.Config.RetentionNotice, s.Config.Log = 289*day, time.Hour, log.Logger()
	s = s.Restart(t)
	first := runs[149].StartedAt.UTC().Format(time.DateOnly)
	log.WaitFor(t, "runs=5 first_day="+first)
	if !strings.Contains(testenv.Get(t, s.URL), "5 runs from "+first) {
		t.Error("the overview does not say what will be deleted")
	}
	s.Expect(t, "SELECT count() FROM runs", "150")

	s.Config.RetentionNotice = 0
	shorter := s.Restart(t)
	shorter.WaitFor(t, "SELECT count(), min(started_at) > now() - INTERVAL 289 DAY FROM runs", "145 1")
	shorter.WaitFor(t, parts, "0 0 0")
}

func TestAReportIsTakenInAnyFormat(t *testing.T) {
	s := testenv.Start(t)
	for _, name := range samples.Names(t, "dialects/*", "forms/upload.json", "reports/fact-removed.yaml") {
		if got := post(t, s.URL+"/reports", samples.Text(t, name)); !strings.HasPrefix(got, "202 ") {
			t.Errorf("%s: %s", name, got)
		}
	}
	s.WaitUntilDrained(t)
	s.Expect(t, "SELECT certname, fallbacks FROM runs ORDER BY ALL", `compiler01.example.test ["node_definition"]`, `old01.example.test ["cached_catalog"]`)
}

func TestSecretsDoNotReachTheQueue(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) { c.Redaction.Patterns = testenv.SecretPatterns(t) })
	conn := s.Queue(t).Conn()
	tap, err := conn.SubscribeSync(queue.Subjects)
	if err := errors.Join(err, conn.Flush()); err != nil {
		t.Fatal(err)
	}
	expectClean := func(route string) {
		t.Helper()
		message, err := tap.NextMsg(time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		records, err := queue.Batch(message.Data).Decode()
		if text, _ := json.Marshal(records); err != nil || bytes.Contains(text, []byte("hunter")) || !bytes.Contains(text, []byte("login [redacted]")) {
			t.Errorf("by %s the queue got %s (%v)", route, text, err)
		}
	}

	post(t, s.URL+"/reports", testenv.ReportWithSecrets(t, "posted"))
	expectClean("/reports")

	runs, err := puppet.ParseReports(testenv.ReportWithSecrets(t, "imported"))
	if err != nil {
		t.Fatal(err)
	}
	s.Store(t, runs...)
	expectClean("import")
}
