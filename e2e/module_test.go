package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// moduleManifest has the service started by hand, and no package, because the lab has no systemd.
const moduleManifest = `
Service {
  provider => base, pattern => 'runtrail-shipper --config',
  start => '/usr/bin/setsid -f %s --config /etc/runtrail/shipper.yaml >/dev/null 2>&1',
}
class { 'runtrail::shipper':
  nats => '%s', role => 'compiler', server_vardir => '%s', labels => ['role'], delete_sent => true, manage_package => false,
  settings => {'spool' => '/run/spool', 'redact' => ['token: \S+']},
  puppet_conf => '%[4]s', restart_server => true, restart_command => 'mkdir %[5]s-for-store',
}
class { 'runtrail::http_reports':
  url => Sensitive('http://puppet:hunter2@127.0.0.1:8470/reports'), puppet_conf => '%[4]s', restart_server => true, restart_command => 'mkdir %[5]s',
}`

// applyModule runs inside the lab, once the server has stored reports. It deletes them.
func applyModule(t *testing.T, to served) {
	stored, _ := filepath.Glob(labStoredReports + "/*/*.yaml")
	for _, path := range stored {
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	settings, restarted := testenv.WriteFile(t, "puppet.conf", "[main]\nreports = log, puppetdb\n"), filepath.Join(t.TempDir(), "restarted")
	manifest := testenv.WriteFile(t, "site.pp",
		fmt.Sprintf(moduleManifest, filepath.Join(binDir, "runtrail-shipper"), to.NATSURL, filepath.Dir(labStoredReports), settings, restarted))
	modules := filepath.Join(samples.Root(), "puppet") + ":/usr/share/puppet/modules"
	apply := func() *exec.Cmd {
		return exec.Command("puppet", "apply", "--detailed-exitcodes", "--modulepath", modules, manifest)
	}
	expect(t, apply(), 2, "runtrail restarts Puppet Server for store", "runtrail restarts Puppet Server for http")
	expect(t, apply(), 0)

	written, _ := os.ReadFile(settings)
	expectText(t, string(written), "[main]\nreports = log, puppetdb\n", "reports = log,puppetdb,store,http\n", "reporturl = http://puppet:hunter2@")
	to.WaitFor(t, "SELECT certname, notEmpty(labels) FROM nodes", labNode+" 1")
	testenv.Eventually(t, "the sent reports are deleted", func() bool {
		left, _ := filepath.Glob(labStoredReports + "/*/*.yaml")
		return len(left) == 0
	})
	to.WaitFor(t, "SELECT count() FROM runs", fmt.Sprint(len(stored)))

	for before, want := range map[string]string{"[server]\nreports = none\n": "[server]\nreports = store\n", "[main]\n": "[main]\n"} {
		settings := testenv.WriteFile(t, "puppet.conf", before)
		expect(t, exec.Command("puppet", "apply", "--modulepath", modules, "--execute",
			fmt.Sprintf("runtrail::report_processor { 'store': puppet_conf => '%s', restart_command => undef }", settings)), 0)
		if written, _ := os.ReadFile(settings); string(written) != want {
			t.Errorf("%q became %q, want %q", before, written, want)
		}
	}
}
