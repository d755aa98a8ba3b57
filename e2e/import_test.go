package e2e_test

import (
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func importing(s served, args ...string) []string {
	return append([]string{"runtrail", "import", "--server", s.URL}, args...)
}

func TestEveryTraceOfARunIsThatOneRun(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	expect(t, command(importing(s, "--certname=compiler01.example.test", "--time=2026-12-25T17:23:55Z", "--labels=kernel", "forms", "reports/fact-removed.yaml")...), 0,
		"1 stored, 8 already known, 0 too old, 0 unreadable; labels for 1 node", "syslog-traditional: its times lack the year or the zone")
	s.Expect(t, "SELECT input, count() FROM runs GROUP BY input", "report 1")
	s.Expect(t, "SELECT certname, labels['os.release.major'], labels['kernel'], length(labels) FROM nodes", "compiler01.example.test 12 Linux 5")
}

func TestTwoLogsOfARunAreOneRun(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	expect(t, command(importing(s, "forms/syslog", "forms/logdest.log", "forms/logdest.json")...), 0, "1 stored, 2 already known")
	s.Expect(t, "SELECT input, fallbacks, plugins_removed, resources_total, puppet_version FROM runs", `log ["node_definition"] 3 null `)
}

func TestImportAsksForWhatALogLacks(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir())
	paste := testenv.WriteFile(t, "paste.txt", "Notice: Applied catalog in 1.00 seconds\nNotice: Applied catalog in 2.00 seconds\n")
	expect(t, command(importing(s, paste)...), 2, "give them with --certname and --time")
	expect(t, command(importing(s, "--certname=web01", paste)...), 2, "it has no times")
	expect(t, command(importing(s, "lookups/good.txt")...), 2, "read it with runtrail check")

	whole := importing(s, "--certname=web01", "--time=2026-03-02 14:30", "--timezone=Europe/Berlin", paste)
	expect(t, command(whole...), 0, "2 stored")
	expect(t, command(whole...), 0, "0 stored, 2 already known")
	s.Expect(t, "SELECT certname, toString(started_second) FROM runs ORDER BY ALL", "web01 2026-03-02 13:30:00", "web01 2026-03-02 13:30:01")
}
