package shipper_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const storedNodes = "SELECT certname FROM runs ORDER BY certname"

// reportOf returns a short report of that node.
func reportOf(t *testing.T, certname string) []byte {
	t.Helper()
	return bytes.ReplaceAll(samples.Text(t, "reports/strict-mode.yaml"), []byte("strict01.example.test"), []byte(certname))
}

// write puts a file in place as Puppet does, by renaming.
func write(t *testing.T, path string, content []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path+"20260102-1-x", content, 0o600))
	must(t, os.Rename(path+"20260102-1-x", path))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// follow runs a shipper until it is stopped or the test ends.
func follow(t *testing.T, config shipper.Config) (log *testenv.Output, stop func()) {
	t.Helper()
	log = testenv.NewOutput(t)
	config.Log = log.Logger()
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := shipper.Run(ctx, config); err != nil {
			t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return log, stop
}

func once(t *testing.T, config shipper.Config) error {
	t.Helper()
	config.Once, config.Log = true, testenv.Log(t)
	return shipper.Run(t.Context(), config)
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func waiting(config shipper.Config) []string {
	paths, _ := filepath.Glob(filepath.Join(config.SpoolDir, "outbox", "*.jsonl.gz"))
	return paths
}

func nowhere(t *testing.T) queue.Address { return queue.Address{URL: testenv.FreeAddress(t)} }

func onNode(t *testing.T, natsURL string) shipper.Config {
	t.Helper()
	return shipper.Config{NATS: queue.Address{URL: natsURL}, SpoolDir: t.TempDir(), Report: filepath.Join(t.TempDir(), "state", "last_run_report.yaml")}
}

func TestFollowsANodesReportAndResumes(t *testing.T) {
	s := testenv.Start(t)
	config := onNode(t, s.NATSURL)
	log, stop := follow(t, config)
	log.WaitFor(t, "there is no report at")

	write(t, config.Report, reportOf(t, "a"))
	s.WaitFor(t, storedNodes, "a")
	write(t, config.Report, reportOf(t, "cut")[:900])
	log.WaitFor(t, "cut off")
	write(t, config.Report, reportOf(t, "b"))
	s.WaitFor(t, storedNodes, "a", "b")
	testenv.Eventually(t, "the outbox is empty", func() bool { return len(waiting(config)) == 0 })
	stop()

	must(t, once(t, config))
	s.WaitUntilDrained(t)
	// Not by the messages, since it may also have told of the cut report.
	if metrics := testenv.Get(t, s.URL+"/metrics"); !strings.Contains(metrics, "\nruntrail_ingested_runs_total 2\n") {
		t.Errorf("two runs were not each sent once:\n%s", metrics)
	}
}

func TestFollowsAServersTree(t *testing.T) {
	s := testenv.Start(t)
	config := shipper.Config{NATS: s.Config.NATS, SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	store := func(path string, content []byte) { write(t, filepath.Join(config.ReportsDir, path), content) }
	store("a/202601020300.yaml", []byte("not a report"))
	store("a/202601020304.yaml", reportOf(t, "backlog"))
	store("a/202601020305.yaml20260102-9-y", reportOf(t, "temporary"))

	log, _ := follow(t, config)
	s.WaitFor(t, storedNodes, "backlog")
	log.WaitFor(t, "202601020300.yaml")

	store("a/202601020304.yaml", reportOf(t, "same-minute"))
	store("b/202601020304.yaml", reportOf(t, "new-node"))
	s.WaitFor(t, storedNodes, "backlog", "new-node", "same-minute")
}

func TestTenThousandNodeFolders(t *testing.T) {
	s := testenv.Start(t)
	config := shipper.Config{NATS: s.Config.NATS, SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	for i := range 10_000 {
		write(t, filepath.Join(config.ReportsDir, fmt.Sprint(i), "202601020304.yaml"), reportOf(t, fmt.Sprint(i)))
	}
	must(t, once(t, config))
	backlog := s.WaitUntilDrained(t)
	s.Expect(t, "SELECT count() FROM runs", "10000")

	log, _ := follow(t, config)
	write(t, filepath.Join(config.ReportsDir, "9999", "202601020334.yaml"), reportOf(t, "later"))
	log.WaitFor(t, "-later")
	if sent := s.WaitUntilDrained(t) - backlog; sent != 1 || !strings.Contains(log.String(), "records=1 ") {
		t.Errorf("a restart sent %d messages for one new run", sent)
	}
}

func TestOnceSendsTheRestAndFailsForABadFile(t *testing.T) {
	s := testenv.Start(t)
	config := shipper.Config{NATS: s.Config.NATS, SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	write(t, filepath.Join(config.ReportsDir, "a", "1.yaml"), nil)
	write(t, filepath.Join(config.ReportsDir, "b", "1.yaml"), reportOf(t, "b"))
	expectError(t, once(t, config), "1 path could not be read")
	s.WaitFor(t, storedNodes, "b")
}

func TestMistakesAreNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	expectError(t, once(t, shipper.Config{NATS: nowhere(t), SpoolDir: t.TempDir(), ReportsDir: missing}), "--reports-dir: stat "+missing)
	expectError(t, once(t, shipper.Config{NATS: nowhere(t), SpoolDir: t.TempDir(), Report: t.TempDir()}), "use --reports-dir")

	config := onNode(t, testenv.NATS(t, "127.0.0.1:0"))
	write(t, config.Report, reportOf(t, "a"))
	expectError(t, once(t, config), "runtrail serve creates it")

	log, stop := follow(t, config)
	log.WaitFor(t, "the runs wait in the spool")
	expectError(t, once(t, config), "in use by another shipper")
	stop()

	write(t, filepath.Join(config.SpoolDir, "version"), []byte("2\n"))
	expectError(t, once(t, config), "newer release")
}

func TestFollowsAServersFacts(t *testing.T) {
	s := testenv.Start(t)
	config := shipper.Config{NATS: s.Config.NATS, SpoolDir: t.TempDir(), FactsDir: t.TempDir(), Labels: []string{"kernel"}}
	facts, path := samples.Text(t, "forms/facts.json"), filepath.Join(config.FactsDir, "compiler01.example.test.json")
	const labels = "SELECT certname, labels['os.release.full'], labels['kernel'], length(labels) FROM node_labels"
	write(t, path, facts)
	follow(t, config)
	s.WaitFor(t, labels, "compiler01.example.test 12.5 Linux 5")

	write(t, path, []byte(strings.NewReplacer("12.5", "12.6", "T17:23", "T18:23").Replace(string(facts))))
	s.WaitFor(t, labels, "compiler01.example.test 12.6 Linux 5")
}
