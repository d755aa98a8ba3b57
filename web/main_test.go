package web_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The sample reports' nodes and runs that the tests name.
const (
	churnedNode = "app02.example.test"
	churnedRun  = "20261225T172743Z-7cbf2fac-" + churnedNode
	awkwardName = `<img src=x>/'?#%2F\$1 &`
)

// startWithSamples returns a server that has every sample report, each of a node of its
// own. The churned node has a good run before, and the three that were denied have a role.
func startWithSamples(t *testing.T) *testenv.Runtrail {
	t.Helper()
	good := samples.Report(t, "changed.yaml")
	good.Certname, good.StartedAt = churnedNode, good.StartedAt.Add(-time.Hour)
	runs := []*run.Run{good}
	for _, name := range samples.Names(t, "reports/*") {
		report := samples.Report(t, strings.TrimPrefix(name, "reports/"))
		if strings.Contains(name, "awkward") {
			report.Certname = awkwardName
		}
		runs = append(runs, report)
	}
	records := queue.RunRecords(runs)
	for _, certname := range []string{churnedNode, "older01.example.test", "compiler01.example.test"} {
		records = append(records, queue.Record{Labels: &run.Labels{Certname: certname, CollectedAt: time.Now(), Values: map[string]string{"role": "pay & go"}}})
	}
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte("rules: []"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := testenv.Start(t, func(c *server.Config) { c.Alerts = alert.Settings{File: rules, Interval: time.Hour} })
	s.StoreRecords(t, records...)
	fireAlerts(t, s)
	return s
}

func fetch(t *testing.T, method, url, body string) (status int, header http.Header, answer []byte) {
	t.Helper()
	got := testenv.Do(t, method, url, body)
	return got.Status, got.Header, []byte(got.Body)
}
