package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/samples"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/migrations"
)

// It follows docs/operations.md, from the embedded store to an external one of two shards.
func TestBackUpRestoreAndMove(t *testing.T) {
	t.Parallel()
	data, file := t.TempDir(), filepath.Join(t.TempDir(), "runtrail.zip")
	s := serve(t, data)
	expect(t, command("runtrail", "import", "--server", s.URL, "reports", "forms/facts.json"), 0)
	s.Store(t, testenv.FirstRuns("old", 10, time.Date(2020, 3, 2, 0, 0, 0, 0, time.UTC), testenv.Denied)...)
	expect(t, command("runtrail", "retire", "--server", s.URL, "app02.example.test"), 0)
	_ = s.stop(syscall.SIGTERM)

	s = serve(t, data, "--no-ingest")
	postReports(t, s, "late", 1, testenv.Denied)
	expect(t, command("runtrail", "backup", "--server", s.URL, file), 0, "has "+s.Rows(t, "SELECT count() FROM runs")[0]+" runs")

	elsewhere := t.TempDir()
	expect(t, command("runtrail", "restore", file, "--data", data), 1, "in use by another runtrail serve")
	expect(t, command("runtrail", "restore", file, "--data", elsewhere), 0, "Restored")
	expect(t, command("runtrail", "restore", file, "--data", elsewhere), 1, "restore into a new folder")
	restored := serve(t, elsewhere)
	expectTheSame(t, s.Runtrail, restored.Runtrail)
	restored.Expect(t, "SELECT certname FROM nodes WHERE retired_by_hand", "app02.example.test")
	_ = restored.stop(syscall.SIGTERM)

	writer, reader := testenv.Shards(t)
	expect(t, command("RUNTRAIL_CLICKHOUSE="+writer, "runtrail", "restore", file, "--clickhouse-cluster", testenv.ClusterName), 0, "Restored")
	const all = "SELECT count(), sum(cityHash64(formatRow('TSV', *))) FROM runs WHERE certname != 'late01'"
	before := s.Rows(t, all)
	_ = s.stop(syscall.SIGTERM)
	external := []string{"--clickhouse", writer, "--clickhouse-reader", reader}
	s = serve(t, data, external...)
	s.Expect(t, all, before...)
	s.WaitFor(t, "SELECT count() FROM runs WHERE certname = 'late01'", "1")
	_ = s.stop(syscall.SIGTERM)

	s = serve(t, data, append(external, "--retention="+time.Since(time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)).String(), "--retention-notice=0")...)
	s.WaitFor(t, "SELECT countIf(certname LIKE 'old__'), countIf(certname = 'late01') FROM runs", "0 1")
}

func TestADamagedBackupRestoresNothing(t *testing.T) {
	whole, err := os.ReadFile(samples.Path("backup-v1.zip"))
	if err != nil {
		t.Fatal(err)
	}
	data, middle := filepath.Join(t.TempDir(), "data"), len(whole)/2
	refused := func(content, want string) {
		t.Helper()
		expect(t, command("runtrail", "restore", testenv.WriteFile(t, "backup.zip", content), "--data", data), 1, want)
	}
	refused(string(whole[:middle]), "is cut off")
	refused(string(whole[:middle])+"damage"+string(whole[middle+6:]), "it is damaged")
	if _, err := os.Stat(data); err == nil {
		t.Error("it made the data folder")
	}
}

// Sites have such a file. If this fails, change the code, not the file: every later migration runs on its rows.
func TestABackupOfTheFirstSchemaOpensWhole(t *testing.T) {
	t.Parallel()
	writer, reader := testenv.Database(t)
	expect(t, command("RUNTRAIL_CLICKHOUSE="+writer, "runtrail", "restore", "backup-v1.zip"), 0, "Restored 3 runs")
	s := serve(t, t.TempDir(), "--clickhouse", writer, "--clickhouse-reader", reader)
	s.Expect(t, "SELECT plugins_restored FROM runs ORDER BY 1", "0", "0", "263")
	s.Expect(t, "SELECT count() FROM run_logs WHERE certname = 'app02.example.test'", fmt.Sprint(len(samples.Report(t, "churn.yaml.gz").Logs)))
	s.Expect(t, "SELECT countIf(retired_by_hand), (SELECT count() FROM node_labels), count(last_heartbeat_at) FROM nodes", "1 1 1")
	s.Expect(t, "SELECT DISTINCT kind FROM findings("+always+") WHERE kind != 'silent' ORDER BY kind", "fallback", "plugin_churn")
}

func TestAnUpgradeWaitsForMigrateAndKeepsTheRuns(t *testing.T) {
	t.Parallel()
	writer, reader := testenv.Database(t)
	if _, err := migrations.ApplyUpTo(t.Context(), writer, migrations.Layout{}, 1); err != nil {
		t.Fatal(err)
	}
	testenv.Exec(t, writer, "INSERT INTO stored_runs (certname, started_second, started_at, stored_at, status) SELECT 'old01', now(), now(), now(), 'failed'")
	nats := testenv.NATS(t, "127.0.0.1:0")
	role := func(name string, flags ...string) []string {
		return append([]string{"RUNTRAIL_NATS=" + nats, "RUNTRAIL_CLICKHOUSE=" + writer, "RUNTRAIL_CLICKHOUSE_READER=" + reader, "runtrail", name}, flags...)
	}
	expect(t, command(role("web", "--listen=127.0.0.1:0")...), 1, "schema version 1", "run runtrail migrate")
	expect(t, command(role("migrate", "--clickhouse-replicated")...), 1, "its tables were made for one server")
	expect(t, command(role("migrate")...), 0)

	web := testenv.Connect(t, start(t, role("web", "--listen=127.0.0.1:0", "--rules-interval=0")...).printed(t, "Dashboard"))
	web.Expect(t, "SELECT certname FROM runs", "old01")
	ingest := start(t, role("ingest", "--listen=127.0.0.1:0")...)
	web.WaitFor(t, "SELECT certname, health FROM node_health", "old01 failed")
	expectText(t, get(t, ingest.printed(t, "listening at")+"/"), "The dashboard is at runtrail web")

	// What only ingest knows shows on the pages of web.
	web.Store(t, testenv.FirstRuns("web", 1, time.Now().AddDate(0, 0, -30), testenv.Denied)...)
	web.Expect(t, "SELECT runs FROM nodes WHERE certname = 'web01'", "1")
	start(t, role("ingest", "--retention=7d")...)
	testenv.Eventually(t, "web announces the deletion", func() bool {
		return strings.Contains(get(t, web.URL+"/api/v1/delivery"), `"announced_deletion":{"runs":1`)
	})
}
