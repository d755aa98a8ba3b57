package e2e_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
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
	expect(t, command("runtrail", "import", "--server", s.URL, "reports/quiet.yaml"), 1, "started with --no-ingest")
	expectText(t, get(t, s.URL), "started with --no-ingest")
	expect(t, command("runtrail", "backup", "--server", s.URL, filepath.Dir(file)), 1, "is not a file")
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

func TestAStoreWithAPartOfABackupIsRefusedUntilItHasAll(t *testing.T) {
	t.Parallel()
	writer, _ := testenv.Database(t)
	with := func(args ...string) *exec.Cmd {
		return command(append([]string{"RUNTRAIL_CLICKHOUSE=" + writer, "RUNTRAIL_DATA=" + t.TempDir(), "runtrail"}, args...)...)
	}
	expect(t, with("restore", backupThatFailsAtItsEnd(t)), 1, "that store is incomplete")
	expect(t, with("serve", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"), 1, "restore that backup again")
	expect(t, with("migrate"), 1, "restore that backup again")
	expect(t, with("doctor"), 1, "BROKEN  schema", "restore that backup again")
	expect(t, with("restore", "backup-v1.zip"), 0, "Restored 3 runs")
	expect(t, with("restore", "backup-v1.zip"), 1, "that store has runs")
}

func TestAPartOfAnOlderBackupIsNotMigrated(t *testing.T) {
	t.Parallel()
	writer, _ := testenv.Database(t)
	if _, err := migrations.ApplyUpTo(t.Context(), writer, migrations.Layout{}, 1); err != nil {
		t.Fatal(err)
	}
	testenv.Exec(t, writer, "CREATE TABLE unfinished_restore (unused UInt8) ENGINE = Memory COMMENT '2026-01-01T00:00:00Z'")
	for _, args := range [][]string{{"migrate"}, {"serve", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"}, {"doctor"}} {
		expect(t, command(append([]string{"RUNTRAIL_CLICKHOUSE=" + writer, "RUNTRAIL_DATA=" + t.TempDir(), "runtrail"}, args...)...), 1, "restore that backup again")
	}
	if schema, err := migrations.Read(t.Context(), writer); err != nil || schema.Version != 1 {
		t.Errorf("the schema is %+v, %v", schema, err)
	}
}

func backupThatFailsAtItsEnd(t *testing.T) string {
	whole, err := zip.OpenReader(samples.Path("backup-v1.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = whole.Close() }()
	var content strings.Builder
	longer := zip.NewWriter(&content)
	for _, entry := range whole.File {
		err = errors.Join(err, longer.Copy(entry))
	}
	_, failure := longer.Create("stored_nowhere/all.rows")
	if err := errors.Join(err, failure, longer.Close()); err != nil {
		t.Fatal(err)
	}
	return testenv.WriteFile(t, "backup.zip", content.String())
}

func TestAnEmptyStoreDoesNotReplaceABackup(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile(samples.Path("backup-v1.zip"))
	if err != nil {
		t.Fatal(err)
	}
	file := testenv.WriteFile(t, "runtrail.zip", string(whole))
	expect(t, command("runtrail", "backup", "--server", testenv.Start(t).URL, file), 1, "which has 3 runs, is left as it is")
	if left, _ := os.ReadFile(file); !bytes.Equal(left, whole) {
		t.Error("it has changed")
	}
}

func TestRootLeavesAnotherUsersDataAlone(t *testing.T) {
	version := testenv.WriteFile(t, "version", "1\n")
	if err := os.Chown(version, 12345, 12345); err != nil {
		testenv.SkipOutsideCI(t, "it takes root")
	}
	expect(t, command("runtrail", "restore", "backup-v1.zip", "--data", filepath.Dir(version)), 1, "belongs to the user 12345", "sudo -u")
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
	web.Store(t, testenv.FirstRuns("new", 1, time.Now(), testenv.Healthy)...)
	expect(t, command(role("doctor", "--listen", hostOf(web.URL))...), 0, "it deletes 1 run, unless you lengthen --retention")
}
