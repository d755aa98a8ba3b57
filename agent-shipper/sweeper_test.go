package shipper_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestOnlyAReportThatTheQueueHasIsDeleted(t *testing.T) {
	dir := t.TempDir()
	put := func(name string, content []byte, age time.Duration) {
		write(t, filepath.Join(dir, "node", name), content)
		must(t, os.Chtimes(filepath.Join(dir, "node", name), time.Time{}, time.Now().Add(-age)))
	}
	left := func() (names []string) {
		entries, _ := os.ReadDir(filepath.Join(dir, "node"))
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	expectLeft := func(want ...string) {
		t.Helper()
		if got := left(); !slices.Equal(got, want) {
			t.Errorf("%v are left, want %v", got, want)
		}
	}
	put("cut.yaml", reportOf(t, "cut")[:300], time.Hour)
	put("new.yaml", reportOf(t, "new"), 0)
	put("notes.txt", nil, time.Hour)
	put("old.yaml", reportOf(t, "old"), time.Hour)
	config := shipper.Config{SpoolDir: t.TempDir(), ReportsDir: dir, DeleteSent: true}
	config.NATS.URL = testenv.FreeAddress(t)

	log, stop := follow(t, config)
	log.WaitFor(t, "cut.yaml")
	stop()
	log, stop = follow(t, config) // Its ledger now lists them, and they are still in the spool.
	log.WaitFor(t, "cut.yaml")
	put("also-cut.yaml", reportOf(t, "cut")[:300], time.Hour)
	log.WaitFor(t, "also-cut.yaml")
	stop()
	expectLeft("also-cut.yaml", "cut.yaml", "new.yaml", "notes.txt", "old.yaml")

	s := testenv.Start(t)
	config.NATS.URL = s.NATSURL
	_, stop = follow(t, config)
	testenv.Eventually(t, "the old report is deleted", func() bool { return !slices.Contains(left(), "old.yaml") })
	stop()
	put("once.yaml", reportOf(t, "once"), time.Hour)
	expectError(t, once(t, config), "2 paths could not be read")
	expectLeft("also-cut.yaml", "cut.yaml", "new.yaml", "notes.txt")
	s.WaitFor(t, storedNodes, "new", "old", "once")
}
