package e2e_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// expectBroken checks that a walk ends at that step, with those words.
func expectBroken(t *testing.T, step, words string, args ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(expect(t, command(args...), 1)), "\n")
	if last := lines[len(lines)-1]; !strings.HasPrefix(last, "BROKEN  "+step+" ") || !strings.Contains(last, words) || strings.Contains(last, "hunter2") {
		t.Errorf("want %s broken with %q, and no password:\n%s", step, words, strings.Join(lines, "\n"))
	}
}

func TestTheDoctorNamesTheFirstBrokenStep(t *testing.T) {
	t.Parallel()
	listen, nats, closed := testenv.FreeAddress(t), testenv.NATS(t, "127.0.0.1:0"), testenv.FreeAddress(t)
	writer, reader := testenv.Database(t)
	with := func(name string, flags ...string) []string {
		return append([]string{
			"RUNTRAIL_LISTEN=" + listen, "RUNTRAIL_NATS=" + nats, "RUNTRAIL_CLICKHOUSE=" + writer, "RUNTRAIL_CLICKHOUSE_READER=" + reader,
			"RUNTRAIL_RULES_INTERVAL=0", "runtrail", name,
		}, flags...)
	}
	expectBroken(t, "settings", "missing.yaml", with("doctor", "--rules", "missing.yaml")...)
	expectBroken(t, "NATS", "check --nats", with("doctor", "--nats", "a:hunter2@"+closed)...)
	expectBroken(t, "stream", "give runtrail migrate this --nats", with("doctor")...)
	other, _ := testenv.Database(t)
	expect(t, command(with("migrate", "--clickhouse", other)...), 0)
	expectBroken(t, "ClickHouse", "Authentication failed", with("doctor", "--clickhouse", "http://writer:hunter2@"+hostOf(writer))...)
	expectBroken(t, "schema", "run runtrail migrate", with("doctor")...)
	expect(t, command(with("migrate")...), 0)
	expectBroken(t, "server", "start it", with("doctor")...)
	start(t, with("web")...).printed(t, "Dashboard")
	expect(t, command(with("doctor")...), 0, "ok      disk", "none has arrived yet")

	disk := testenv.NewDisk(t, "1m")
	expectBroken(t, "disk", "no space left on device; free some space", "runtrail", "doctor", "--data", filepath.Join(string(disk), "data"))
	expectBroken(t, "certificate", "let the agent run once", "runtrail", "doctor", "--ssldir", t.TempDir())
}

func TestTheShippersCheckNamesTheFirstBrokenStep(t *testing.T) {
	t.Parallel()
	data, listen := t.TempDir(), testenv.FreeAddress(t)
	s := serve(t, data, "--listen", listen)
	check := func(flags ...string) []string {
		return append([]string{"RUNTRAIL_SPOOL=" + filepath.Join(t.TempDir(), "spool"), "RUNTRAIL_NATS=" + s.NATSURL, "runtrail-shipper", "--check"}, flags...)
	}
	report := []string{"--report", "reports/quiet.yaml"}
	expectBroken(t, "report", "let the agent run once", check("--report", "missing.yaml")...)
	expectBroken(t, "report", "README.md", check("--report", "README.md")...)
	expectBroken(t, "reports", "give --reports-dir the one", check("--reports-dir", "missing")...)
	expectBroken(t, "spool", "--spool", check(append(report, "--spool", "README.md/spool")...)...)
	expectBroken(t, "certificate", "no private key", check(append(report, "--nats", "tls://127.0.0.1:1", "--ssldir", t.TempDir())...)...)
	expectBroken(t, "NATS", "that the server is up", check(append(report, "--nats", testenv.FreeAddress(t))...)...)
	expectBroken(t, "NATS", "not the dashboard's", check(append(report, "--nats", listen)...)...)
	expectBroken(t, "stream", "must use the same NATS", check(append(report, "--nats", testenv.NATS(t, "127.0.0.1:0"))...)...)
	expect(t, command(check(report...)...), 0, "takes this node's runs")
	expect(t, command(check("--reports-dir", "reports", "--facts-dir", filepath.Dir(testenv.WriteFile(t, "node.json", string(samples.Text(t, "forms/facts.json")))))...), 0, "ok      facts", "takes any node's runs")

	s.WaitUntilDrained(t)
	s.Expect(t, "SELECT (SELECT count() FROM runs), (SELECT count() FROM shipper_troubles)", "0 0")
	postReports(t, s, "web", 1, testenv.Healthy)
	s.WaitFor(t, "SELECT count() FROM nodes", "1")
	doctor := []string{"RUNTRAIL_DATA=" + data, "RUNTRAIL_LISTEN=" + listen, "RUNTRAIL_NATS_LISTEN=" + hostOf(s.NATSURL), "runtrail", "doctor"}
	if found := expect(t, command(doctor...), 0, "Runs are arriving."); strings.Contains(found, "note") {
		t.Errorf("the checks have left something behind:\n%s", found)
	}

	_, port, _ := net.SplitHostPort(hostOf(s.NATSURL))
	expectBroken(t, "NATS", "restart the server if that has changed", append(doctor, "--nats-listen=:"+port, "--allow-unauthenticated-nats")...)
	expect(t, command(append(doctor, "--nats-listen=127.0.0.1:0")...), 0, "note    NATS", "shippers need a fixed one")
	expectBroken(t, "settings", "--clickhouse-library", append(doctor, "--clickhouse-library=missing.so")...)
	expect(t, command(append(doctor, "--data", filepath.Join(data, "typo"))...), 0, "it has another --data")

	junk := filepath.Dir(testenv.WriteFile(t, "0.yaml", "no report"))
	if err := os.WriteFile(filepath.Join(junk, "1.yaml"), samples.Text(t, "reports/quiet.yaml"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, command(check("--reports-dir", junk)...), 0, "1.yaml can be read, but not 1 other path", "takes any node's runs")
	expect(t, command("runtrail-shipper", "--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--reports-dir", junk), 1)
	s.WaitFor(t, "SELECT count() FROM shipper_troubles", "1")
	expect(t, command(doctor...), 0, "1 shipper could not send everything: see /delivery")
}

func TestTheShippersCheckTriesWhetherItMayDelete(t *testing.T) {
	disk := string(testenv.NewDisk(t, "1m"))
	err := os.WriteFile(filepath.Join(disk, "1.yaml"), samples.Text(t, "reports/quiet.yaml"), 0o600)
	if err := errors.Join(err, exec.Command("mount", "-o", "remount,ro", disk).Run()); err != nil {
		t.Fatal(err)
	}
	expectBroken(t, "reports", "--delete-sent may not write in", "runtrail-shipper", "--check", "--reports-dir", disk, "--delete-sent")
}
