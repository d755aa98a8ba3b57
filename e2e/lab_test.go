package e2e_test

import (
	"html"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/testenv"
)

// labVariable names the script of a lab that runs a real Puppet Server and agents
// in namespaces of their own. docs/development.md says what it must offer.
const labVariable = "PUPPET_LAB"

const (
	labNode          = "restricted01.example.test"
	labReportAddress = "127.0.0.1:9080"
	labLastReport    = "/run/lab/nodes/" + labNode + "/cache/state/last_run_report.yaml"
	labStoredReports = "/opt/puppetlabs/server/data/puppetserver/reports"
)

func TestRealPuppetByEveryRoute(t *testing.T) {
	switch lab := os.Getenv(labVariable); {
	case os.Getenv("LAB_INSIDE") != "":
		insideLab(t)
	case lab == "":
		t.Skip(labVariable + " names no lab")
	default:
		serve(t, t.TempDir()) // This fetches ClickHouse: the lab has no network.
		again := exec.Command(lab, "exec", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), binVariable+"="+binDir)
		expect(t, again, 0, "--- PASS: "+t.Name())
	}
}

// insideLab has one churning run reach a server by each route alone, and another by all three.
func insideLab(t *testing.T) {
	byHTTP, fromNode, fromServer := serve(t, t.TempDir(), "--listen", labReportAddress), serve(t, t.TempDir()), serve(t, t.TempDir())
	ship := func(to served, source ...string) *daemon {
		return start(t, append([]string{"runtrail-shipper", "--nats", to.NATSURL, "--spool", t.TempDir()}, source...)...)
	}
	ship(fromNode, "--report", labLastReport)
	ship(fromServer, "--reports-dir", labStoredReports)

	expect(t, exec.Command("lab", "pin", "restricted01", "r1"), 0)
	expect(t, exec.Command("lab", "agent", "restricted01", "--test"), 2)
	expect(t, exec.Command("lab", "agent", "restricted01", "--test", "--no-use_last_environment"), 0)

	const churned = "FROM runs WHERE certname = '" + labNode + "' AND plugins_restored > 0"
	for _, s := range []served{byHTTP, fromNode, fromServer} {
		s.WaitFor(t, "SELECT count() "+churned, "1")
	}
	id := byHTTP.Rows(t, "SELECT run_id "+churned)[0]
	for _, shipper := range []*daemon{ship(byHTTP, "--report", labLastReport), ship(byHTTP, "--reports-dir", labStoredReports)} {
		shipper.output.WaitFor(t, id)
	}
	byHTTP.WaitUntilDrained(t)

	for _, s := range []served{byHTTP, fromNode, fromServer} {
		s.Expect(t, "SELECT run_id "+churned, id)
		seconds, _ := strconv.ParseFloat(s.Rows(t, "SELECT churn_seconds "+churned)[0], 64)
		if seconds <= 0 {
			t.Errorf("the churn took %v s", seconds)
		}
		expectText(t, get(t, s.URL+"/runs/"+id), "Error 403 on SERVER", "production → r1", "263 plugins", "That cost "+human.Seconds(seconds))
	}
}

func get(t *testing.T, url string) string {
	t.Helper()
	return html.UnescapeString(testenv.Get(t, url))
}
