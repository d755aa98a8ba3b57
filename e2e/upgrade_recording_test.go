package e2e_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

var recordFixtures = flag.Bool("upgrade.record", false, "has the release write testdata/released anew")

// No answer may change with the date, so each node has long been silent, or can never be.
func TestUpgradeRecordTheFixtures(t *testing.T) {
	if !*recordFixtures {
		t.Skip("it runs with -upgrade.record")
	}
	released := releasedBuild(t)
	must(t, os.RemoveAll(fixturePath("etc/tokens")))
	token, err := released.command("token", "--tokens", fixturePath("etc/tokens"), "--right=admin", "tests").Output()
	must(t, err)
	must(t, os.WriteFile(fixturePath("token"), token, 0o600))

	site, fleet := newReleasedSite(t), newRandomFleet(t, 1, time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC))
	all := fleet.runs
	stored, queued, spooled := all[:len(all)-80], all[len(all)-80:len(all)-30], all[len(all)-30:]
	fleet.runs = stored
	site.fillStore(t, released, fleet)
	site.fillQueue(t, released, queued)
	// Nothing listens there, so the runs stay in the spool.
	expect(t, released.shipper("--once", "--nats=nats://"+testenv.FreeAddress(t), "--spool", filepath.Join(site.dir, "spool"), "--reports-dir", writeReports(t, spooled)), 1)
	for _, folder := range []string{"data", "spool"} {
		expect(t, exec.Command("tar", "-czf", fixturePath(folder+".tar.gz"), "--owner=0", "--group=0", "--numeric-owner", "-C", site.dir, folder), 0)
	}

	awaitNextSecond()
	a := unpackSite(t).openWithSpool(t, released)
	a.judgeAll(t)
	a.awaitRules(t, a.began)
	a.Expect(t, "SELECT DISTINCT kind FROM findings("+always+") ORDER BY kind", releasedKinds...)
	a.Expect(t, "SELECT count() FROM runs WHERE transaction_uuid IN ('"+queued[0].TransactionUUID+"', '"+spooled[0].TransactionUUID+"')", "2")
	views := slices.DeleteFunc(plainViewQuestions(), func(q question) bool { return q == selectAll("shipper_troubles") }) // Its rows last a week.
	writeRecording(t, "data-answers.json.gz", a, slices.Concat(views, rangedViewQuestions(allTime), []question{alertsQuestion}))
	writeRecording(t, "backup-answers.json.gz", restoreSite(t, released), storedQuestions)
}

// fillStore leaves one alert firing and another resolved.
func (site releasedSite) fillStore(t *testing.T, b build, fleet *randomFleet) {
	s := site.launch(t, b, "--rules-interval=1s").connect(t, "")
	for _, d := range fleet.inDisorder(2) {
		d.sendTo(t, s)
	}
	expect(t, b.command("import", "--server", s.URL, samples.Path("reports"), samples.Path("forms/facts.json")), 0)
	delivery{
		posted:   testenv.FirstRuns("fresh", 1, time.Now().Add(-time.Minute), testenv.Healthy), // No alert resolves while no runs arrive.
		imported: []queue.Record{{Heartbeat: &run.Heartbeat{Certname: inFleet("down01"), SentAt: time.Now(), EverySeconds: 1}}},
	}.sendTo(t, s)
	s.judgeAll(t)
	awaitAlerts := func(firing, resolved int) {
		s.await(t, "the alerts have followed", func() bool {
			var page struct {
				Rules []struct {
					Name            string
					Alerts, History []struct{ State string }
				}
			}
			must(t, s.Get(t.Context(), string(alertsQuestion), &page))
			rule := page.Rules[0]
			return len(rule.Alerts) == firing && rule.Alerts[0].State == "firing" && len(rule.History) == resolved
		})
	}
	awaitAlerts(2, 0)
	must(t, s.Retire(t.Context(), "app02.example.test", true))
	awaitAlerts(1, 1)
	s.WaitFor(t, "SELECT agent_state FROM nodes WHERE certname LIKE 'down01%'", "host_down")
	must(t, s.stop(syscall.SIGTERM))
}

// fillQueue also takes the backup, which so has the store alone.
func (site releasedSite) fillQueue(t *testing.T, b build, runs []*run.Run) {
	s := site.launch(t, b, "--no-ingest", "--rules-interval=0").connect(t, "")
	delivery{posted: runs[10:]}.sendTo(t, s)
	expect(t, b.shipper("--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--reports-dir", writeReports(t, runs[1:10])), 0)
	// A node's own runs have a subject of their own.
	report := testenv.WriteFile(t, "last_run_report.yaml", string(testenv.YAML(t, runs[0])))
	expect(t, b.shipper("--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--report", report, "--heartbeat=0"), 0)
	must(t, os.RemoveAll(fixturePath("backup.zip")))
	expect(t, b.command("backup", "--server", s.URL, fixturePath("backup.zip")), 0)
	must(t, s.stop(syscall.SIGTERM))
}

func writeRecording(t *testing.T, name string, a asker, questions []question) {
	r := map[question]answer{}
	for _, q := range questions {
		var err error
		r[q], err = a.ask(t.Context(), q)
		must(t, err)
	}
	// The other rules, and a rule's last evaluation, follow the clock.
	maps.DeleteFunc(r[alertsQuestion], func(name string, _ record) bool { return !strings.HasPrefix(name, "page.rules[Churn]") })
	delete(r[alertsQuestion]["page.rules[Churn]"], "evaluated_at")

	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	must(t, json.NewEncoder(text).Encode(r))
	must(t, text.Close())
	must(t, os.WriteFile(fixturePath(name), packed.Bytes(), 0o600))
}
