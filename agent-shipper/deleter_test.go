package shipper_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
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

	s := startAt(t, config)
	_, stop = follow(t, config)
	testenv.Eventually(t, "the old report is deleted", func() bool { return !slices.Contains(left(), "old.yaml") })
	stop()
	put("once.yaml", reportOf(t, "once"), time.Hour)
	expectError(t, once(t, config), "2 paths could not be read")
	expectLeft("also-cut.yaml", "cut.yaml", "new.yaml", "notes.txt")
	s.WaitFor(t, storedNodes, "new", "old", "once")
}

func TestAReportThatTheServerMayLackIsSentAgainBeforeItIsDeleted(t *testing.T) {
	for name, mishap := range map[string]func(*testing.T, shipper.Config) *testenv.Runtrail{
		"it went elsewhere": func(t *testing.T, config shipper.Config) *testenv.Runtrail {
			trial := config
			trial.NATS.URL, trial.DeleteSent = testenv.Start(t).NATSURL, false
			must(t, once(t, trial))
			return startAt(t, config)
		},
		"it was set aside and thrown away": func(t *testing.T, config shipper.Config) *testenv.Runtrail {
			expectError(t, once(t, config), "stay in the spool")
			spooled, _ := filepath.Glob(filepath.Join(config.SpoolDir, "outbox", "*"))
			must(t, os.Truncate(spooled[0], 40))
			s := startAt(t, config)
			expectError(t, once(t, config), "--delete-sent waits")
			must(t, os.RemoveAll(filepath.Join(config.SpoolDir, "set-aside")))
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := shipper.Config{SpoolDir: t.TempDir(), ReportsDir: t.TempDir(), DeleteSent: true}
			config.NATS.URL = testenv.FreeAddress(t)
			path := filepath.Join(config.ReportsDir, "report.yaml")
			write(t, path, reportOf(t, "web01"))
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
			s := mishap(t, config)
			must(t, once(t, config))
			if _, err := os.Stat(path); err == nil {
				t.Error("it is still there")
			}
			s.WaitFor(t, storedNodes, "web01")
		})
	}
}

func TestAReportThatTheServerWouldNotKeepIsNotDeleted(t *testing.T) {
	const day = 24 * time.Hour
	ca := testenv.NewPuppetCA(t)
	s := testenv.Start(t, func(c *server.Config) {
		c.DataDir, c.NATSListen, c.SSL, c.Relays, c.Retention = t.TempDir(), testenv.FreeAddress(t), ca.SSLDir("localhost"), []string{"compiler"}, 30*day
	})
	config := shipper.Config{SpoolDir: t.TempDir(), ReportsDir: t.TempDir(), DeleteSent: true, SSL: ca.SSLDir("compiler")}
	config.NATS.URL = s.NATSURL
	for name, age := range map[string]time.Duration{"recent": 29 * day, "old": 40 * day, "ancient": 400 * day} {
		path := filepath.Join(config.ReportsDir, name, "report.yaml")
		write(t, path, testenv.YAML(t, &run.Run{Certname: name, StartedAt: time.Now().Add(-age), Status: run.Unchanged}))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))) // As in a copy of the tree.
	}
	sweep := func(said string, left int) {
		t.Helper()
		log, stop := follow(t, config)
		log.WaitFor(t, said)
		stop()
		if found, _ := filepath.Glob(filepath.Join(config.ReportsDir, "*", "*")); len(found) != left {
			t.Errorf("%v are left", found)
		}
	}
	sweep("reports=2", 2)

	s.WaitFor(t, storedNodes, "ancient", "old", "recent")
	s = s.Restart(t) // Which removes the runs that have expired.
	s.WaitFor(t, storedNodes, "recent")
	s.Config.Retention = 60 * day
	s = s.Restart(t)
	sweep("reports=1", 1)
	s.WaitFor(t, "SELECT count() FROM runs WHERE certname = 'old'", "1")
}

func TestNothingIsDeletedForAServerThatDoesNotTellItsRetention(t *testing.T) {
	older := &testenv.Runtrail{NATSURL: testenv.NATS(t, "127.0.0.1:0")}
	_, err := older.Queue(t).CreateStream(t.Context(), jetstream.StreamConfig{Name: "RUNTRAIL", Subjects: []string{"runs.>"}})
	must(t, err)
	config := shipper.Config{SpoolDir: t.TempDir(), ReportsDir: t.TempDir(), DeleteSent: true}
	config.NATS.URL = older.NATSURL
	path := filepath.Join(config.ReportsDir, "report.yaml")
	write(t, path, reportOf(t, "web01"))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	expectError(t, once(t, config), "does not tell its --retention: upgrade it")
	_, err = os.Stat(path)
	must(t, err)
}
