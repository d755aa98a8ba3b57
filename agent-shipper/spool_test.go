package shipper_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/query"
)

// reportAt returns the report of a node's run with that number.
func reportAt(t *testing.T, certname string, number int) []byte {
	t.Helper()
	return bytes.Replace(reportOf(t, certname), []byte("\ntransaction_uuid: "), fmt.Append(nil, "\ntransaction_uuid: run", number), 1)
}

type delivery struct {
	SetAside []ingest.UnfitMessage `json:"set_aside"`
	Shippers []query.ShipperTrouble
}

func deliveryOf(t *testing.T, s *testenv.Runtrail) delivery {
	t.Helper()
	return testenv.GetJSON[delivery](t, s.URL+"/api/v1/delivery")
}

func startAt(t *testing.T, config shipper.Config) *testenv.Runtrail {
	t.Helper()
	return testenv.Start(t, func(c *server.Config) { c.NATS.URL = testenv.NATS(t, config.NATS.URL) })
}

func TestANodeCutOffForADayDeliversEveryRun(t *testing.T) {
	t.Parallel()
	config := onNode(t, nowhere(t).URL)
	for i := range 47 {
		write(t, config.Report, reportAt(t, "a", i))
		expectError(t, once(t, config), "stay in the spool")
	}
	write(t, config.Report, reportAt(t, "a", 47))
	log, stop := follow(t, config)
	log.WaitFor(t, "the runs wait in the spool")
	s := startAt(t, config)
	s.WaitFor(t, "SELECT count() FROM runs", "48")

	write(t, config.Report, reportAt(t, "a", 48))
	stop() // The node shuts down before the shipper has looked again.
	s.WaitFor(t, "SELECT count() FROM runs", "49")
}

func TestAFullSpoolKeepsWhatItHasAndCountsWhatIsLost(t *testing.T) {
	t.Parallel()
	config := onNode(t, nowhere(t).URL)
	config.SpoolLimit = 1
	write(t, config.Report, reportOf(t, "spooled"))
	log, stop := follow(t, config)
	testenv.Eventually(t, "the spool is full", func() bool { return len(waiting(config)) == 1 })
	write(t, config.Report, reportOf(t, "held"))
	log.WaitFor(t, "--spool-limit of 1 B")
	written := 0
	testenv.Eventually(t, "the agent has replaced a report that was waiting", func() bool {
		lost := strings.Contains(log.String(), "a run is lost")
		if !lost {
			written++
			write(t, config.Report, reportAt(t, "late", written))
		}
		return lost
	})

	s := startAt(t, config)
	s.WaitFor(t, storedNodes, "held", "late", "spooled")
	stop()
	counted := fmt.Sprint(strings.Count(log.String(), "a run is lost"))
	s.WaitFor(t, "SELECT dropped_runs FROM shipper_troubles", counted)
	if page := testenv.Get(t, s.URL) + testenv.Get(t, s.URL+"/metrics"); !strings.Contains(page, "could not send everything") ||
		!strings.Contains(page, "runtrail_shippers_dropped_runs "+counted) {
		t.Error("the overview or the metrics do not tell of it")
	}

	// A server's reports wait where they are, so it loses none.
	stored := shipper.Config{NATS: config.NATS, SpoolDir: t.TempDir(), SpoolLimit: 1, ReportsDir: t.TempDir()}
	for i := range 1200 {
		write(t, filepath.Join(stored.ReportsDir, "many", fmt.Sprint(i, ".yaml")), reportAt(t, "many", i))
	}
	must(t, once(t, stored))
	s.WaitFor(t, "SELECT count() FROM runs WHERE certname = 'many'", "1200")
}

func TestAShipperWaitsOutAFullDisk(t *testing.T) {
	t.Parallel()
	disk, config := testenv.NewDisk(t, "1m"), onNode(t, nowhere(t).URL)
	config.SpoolDir = string(disk)
	log, _ := follow(t, config)
	log.WaitFor(t, "there is no report at")
	free := disk.Fill(t)
	write(t, config.Report, reportOf(t, "a"))
	log.WaitFor(t, "no space left on device")
	write(t, config.Report, reportOf(t, "b"))
	free()
	testenv.Eventually(t, "both runs are spooled", func() bool { return len(waiting(config)) == 2 })
}

// spoolReports leaves the nodes' reports in one more spool file, while NATS is down.
func spoolReports(t *testing.T, config shipper.Config, names ...string) {
	t.Helper()
	for _, name := range names {
		write(t, filepath.Join(config.ReportsDir, name, "1.yaml"), reportOf(t, name))
	}
	expectError(t, once(t, config), "stay in the spool")
}

func TestADamagedSpoolFileIsShownAndBlocksNothing(t *testing.T) {
	t.Parallel()
	config := shipper.Config{NATS: nowhere(t), SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	spoolReports(t, config, "a", "b", "c")
	path := waiting(config)[0]
	whole, err := os.ReadFile(path)
	must(t, err)
	write(t, path, slices.Concat(whole[:len(whole)/2], []byte("damage"), whole[len(whole)/2:]))
	write(t, path+"123", whole[:9]) // What a crash leaves.
	spoolReports(t, config, "d")

	s := startAt(t, config)
	expectError(t, once(t, config), "1 spool file could not be sent")
	s.WaitFor(t, storedNodes, "a", "c", "d")
	aside := filepath.Join(config.SpoolDir, "set-aside", filepath.Base(path))
	s.WaitFor(t, "SELECT unsent_paths[1] FROM shipper_troubles", aside)
	if page := testenv.Get(t, s.URL+"/delivery"); !strings.Contains(page, "record 2: it is damaged") {
		t.Errorf("the page lacks the reason:\n%s", page)
	}

	write(t, aside, whole)
	must(t, once(t, config))
	s.WaitFor(t, storedNodes, "a", "b", "c", "d")
	testenv.Eventually(t, "it is shown no more", func() bool { return len(deliveryOf(t, s).Shippers) == 0 })
	if left, _ := filepath.Glob(filepath.Join(config.SpoolDir, "*", "*.jsonl*")); len(left) > 0 {
		t.Errorf("the spool still has %v", left)
	}
}

func TestASpoolFileWithNothingWholeBlocksNothing(t *testing.T) {
	t.Parallel()
	config := shipper.Config{NATS: nowhere(t), SpoolDir: t.TempDir(), ReportsDir: t.TempDir()}
	spoolReports(t, config, "a")
	spoolReports(t, config, "b")
	write(t, waiting(config)[0], make([]byte, 4096))

	s := startAt(t, config)
	expectError(t, once(t, config), "1 spool file could not be sent")
	s.WaitFor(t, storedNodes, "b")
}

func TestSecretsDoNotReachTheSpool(t *testing.T) {
	config := onNode(t, nowhere(t).URL)
	config.Redaction.Patterns = testenv.SecretPatterns(t)
	write(t, config.Report, testenv.ReportWithSecrets(t, "a"))
	expectError(t, once(t, config), "stay in the spool")

	batch, err := os.ReadFile(waiting(config)[0])
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(batch))
	must(t, err)
	if text, _ := io.ReadAll(unzipped); bytes.Contains(text, []byte("hunter")) || !bytes.Contains(text, []byte("login [redacted]")) {
		t.Errorf("the spool has %s", text)
	}
}
