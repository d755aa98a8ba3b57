package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const (
	labLog  = "/var/log/puppetserver/puppetserver.log"
	labCode = "/etc/puppetlabs/code/environments/production/"
	// labReload gives the server two workers, and a log that it rotates every second.
	labReload = `cd /etc/puppetlabs/puppetserver
sed -i 's/max-active-instances: 1/max-active-instances: 2/' conf.d/puppetserver.conf
sed -i 's/%d{yyyy-MM-dd}/%d{yyyy-MM-dd-HHmmss}/' logback.xml
starts=$(cat /run/puppetserver/restart)
pkill -HUP -u puppet -f puppetserver.jar
while [ "$(cat /run/puppetserver/restart)" = "$starts" ]; do sleep 0.2; done`
)

// labFiles have two compiles wait for each other, so that their lines are certain to interleave.
var labFiles = map[string]string{
	"hiera.yaml":          "version: 5\nhierarchy: [{name: zone, path: 'zone/%{::zone}.yaml'}, {name: common, path: common.yaml}]\n",
	"data/common.yaml":    "ntp: common\n",
	"data/zone/east.yaml": "ntp: east\n",
	"manifests/site.pp": `warning("begins ${trusted['certname']}")
$ntp = lookup('ntp')
inline_template('<% File.open("/run/puppetserver/met", "a") { |f| f.write("x") }; 600.times { sleep 0.1 if File.size("/run/puppetserver/met").odd? } %>')
warning("ends ${trusted['certname']}")
notify { $ntp: }
if $trusted['hostname'] == 'broken' { fail('No way') }`,
}

func TestRealPuppetServersLog(t *testing.T) {
	withLab(t, followLabLog)
}

func followLabLog(t *testing.T) {
	put := func(path, content string) {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	giveFact := func(node string) { put("/run/lab/nodes/"+node+".example.test/facts.d/zone.txt", "zone=east\n") }
	s, runs := serve(t, t.TempDir()), 0
	// It waits for their reports, since the server keeps only a node's last of each minute.
	together := func(nodes ...string) {
		var running sync.WaitGroup
		for _, node := range nodes {
			agent, exit := exec.Command("lab", "agent", node, "--test"), 2
			if runs++; node == "broken" {
				agent.Args, exit, runs = append(agent.Args, "--no-report"), 1, runs-1
			}
			running.Go(func() { expect(t, agent, exit) })
		}
		running.Wait()
		s.WaitFor(t, "SELECT count() FROM runs", fmt.Sprint(runs))
	}
	for name, content := range labFiles {
		put(labCode+name, content)
	}
	shipper := []string{
		"runtrail-shipper", "--nats", s.NATSURL, "--spool", t.TempDir(), "--server-log", labLog,
		"--reports-dir", labStoredReports, "--facts-dir", filepath.Dir(labStoredReports) + "/server_data/facts",
	}
	first := start(t, shipper...)
	expect(t, exec.Command("sh", "-c", labReload), 0)
	for _, node := range []string{"web1", "web2", "broken"} {
		giveFact(node)
	}
	together("web1", "lacking")
	together("web2", "lacking")
	if err := first.stop(syscall.SIGKILL); err == nil {
		t.Error("the shipper had ended by itself")
	}
	start(t, shipper...)
	together("broken", "lacking")
	together("web1", "lacking")

	const always = "(since = '2020-01-01 00:00:00', until = '2100-01-01 00:00:00')"
	check := func() {
		s.WaitFor(t, "SELECT certname, count(), uniqExactIf(run_id, run_id != ''), "+
			"min(arrayFilter(said -> said LIKE 'begins %' OR said LIKE 'ends %', log_messages) = ['begins ' || certname, 'ends ' || certname]) "+
			"FROM compiles"+always+" WHERE certname != '' GROUP BY certname ORDER BY certname",
			"broken.example.test 1 0 1", "lacking.example.test 4 4 1", "web1.example.test 2 2 1", "web2.example.test 1 1 1")
		s.Expect(t, "SELECT message, nodes, runs FROM warnings"+always+" WHERE message LIKE '% <node>' ORDER BY message", "begins <node> 4 8", "ends <node> 4 8")
		s.WaitFor(t, "SELECT certname, runs, active FROM findings"+always+" WHERE kind = 'empty_interpolation'", "lacking.example.test 4 true")
	}
	check()
	rotated, _ := filepath.Glob(strings.TrimSuffix(labLog, ".log") + "-2*.log.gz")
	if t.Logf("the server rotated its log %d times", len(rotated)); len(rotated) == 0 {
		t.Fatal("the server did not rotate its log")
	}
	expect(t, command(append([]string{"runtrail", "import", "--server", s.URL, labLog}, rotated...)...), 0, "lines of Puppet Server's log")
	check()
	expectText(t, get(t, s.URL+"/warnings"), "broken.example.test", "No way")

	giveFact("lacking")
	together("web1", "lacking")
	together("web2", "lacking")
	s.WaitFor(t, "SELECT runs, active FROM findings"+always+" WHERE kind = 'empty_interpolation'", "4 false")
}
