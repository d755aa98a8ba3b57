package e2e_test

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

// labVariable names the script of a lab that runs a real Puppet Server and agents
// in namespaces of their own. docs/development.md says what it must offer.
const labVariable = "PUPPET_LAB"

const (
	labServer        = "server01.example.test"
	labSSLDir        = "/etc/puppetlabs/puppet/ssl"
	labCertificate   = labSSLDir + "/certs/" + labServer + ".pem"
	labKey           = labSSLDir + "/private_keys/" + labServer + ".pem"
	labCADir         = "/etc/puppetlabs/puppetserver/ca"
	labStoredReports = "/opt/puppetlabs/server/data/puppetserver/reports"
	labReportURL     = "https://puppet:puppet-secret@" + labServer + ":9080/reports"
	labSite          = "https://ann:ann-secret@" + labServer + ":9080"

	labNode    = "restricted01.example.test"
	labNodeDir = "/run/lab/nodes/" + labNode
)

func TestRealPuppetByEveryRoute(t *testing.T) {
	t.Parallel()
	withLab(t, insideLab)
}

// withLab runs the test again in a lab of its own.
func withLab(t *testing.T, inside func(*testing.T)) {
	switch lab := os.Getenv(labVariable); {
	case os.Getenv("LAB_INSIDE") != "":
		inside(t)
	case lab == "":
		t.Skip(labVariable + " names no lab")
	default:
		serve(t, t.TempDir()) // This fetches ClickHouse: the lab has no network.
		again := exec.Command(lab, "exec", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), binVariable+"="+binDir, "LAB_REPORTURL="+labReportURL)
		expect(t, again, 0, "--- PASS: "+t.Name())
	}
}

// insideLab has one churning run reach a server by each route alone, and another by all three.
// Every route logs in, with the lab's own certificates.
func insideLab(t *testing.T) {
	mutualTLS := []string{"--ssldir", labSSLDir, "--relays", labServer}
	byHTTP, fromNode, fromServer := serveLabReports(t, mutualTLS), serve(t, t.TempDir(), mutualTLS...), serve(t, t.TempDir(), mutualTLS...)
	ship := func(to served, source ...string) *daemon {
		return start(t, append([]string{"runtrail-shipper", "--nats", to.NATSURL, "--spool", t.TempDir()}, source...)...)
	}
	asNode := []string{"--ssldir", labNodeDir + "/etc/ssl", "--report", labNodeDir + "/cache/state/last_run_report.yaml"}
	asServer := []string{"--reports-dir", labStoredReports} // Its certificate is where a standard agent has it.
	onNode := ship(fromNode, asNode...)                     // Before the node has a certificate.
	ship(fromServer, asServer...)

	expect(t, exec.Command("lab", "pin", "restricted01", "r1"), 0)
	expect(t, exec.Command("lab", "agent", "restricted01", "--test"), 2)
	expect(t, exec.Command("lab", "agent", "restricted01", "--test", "--no-use_last_environment"), 0)

	const churned = "FROM runs WHERE certname = '" + labNode + "' AND plugins_restored > 0"
	for _, s := range []served{byHTTP, fromNode, fromServer} {
		s.WaitFor(t, "SELECT count() "+churned, "1")
	}
	id := byHTTP.Rows(t, "SELECT run_id "+churned)[0]
	for _, shipper := range []*daemon{ship(byHTTP, asNode...), ship(byHTTP, asServer...)} {
		shipper.output.WaitFor(t, id)
	}
	testenv.Eventually(t, "the queue is empty", func() bool {
		return strings.Contains(expect(t, exec.Command("curl", "--cacert", labSSLDir+"/certs/ca.pem", labSite+"/metrics"), 0), "\nruntrail_queue_messages 0\n")
	})

	for _, s := range []served{byHTTP, fromNode, fromServer} {
		s.Expect(t, "SELECT run_id "+churned, id)
	}
	for _, s := range []served{fromNode, fromServer} {
		seconds, _ := strconv.ParseFloat(s.Rows(t, "SELECT churn_seconds "+churned)[0], 64)
		if seconds <= 0 {
			t.Errorf("the churn took %v s", seconds)
		}
		expectText(t, get(t, s.URL+"/runs/"+id), "Error 403 on SERVER", "production → r1", "263 plugins", "That cost "+human.Seconds(seconds))
	}

	once := func(flags ...string) *exec.Cmd {
		return command(append([]string{"runtrail-shipper", "--once", "--nats", fromNode.NATSURL, "--spool", t.TempDir()}, flags...)...)
	}
	expect(t, once("--ssldir", labNodeDir+"/etc/ssl", "--reports-dir", labStoredReports), 1, "add "+labNode+" to the server's --relays")
	askLabCA(t)
	revokeLabNode(t)
	fromNode.output.WaitFor(t, "closed the connection of a shipper whose certificate has been revoked")
	onNode.output.WaitFor(t, "the server refuses this host's certificate")
	expect(t, once(asNode...), 1, "the server refuses this host's certificate")
	fromNode.output.WaitFor(t, "the certificate of "+labNode+" is revoked")

	applyModule(t, serve(t, t.TempDir(), mutualTLS...))
}

// serveLabReports starts the server that labReportURL names.
func serveLabReports(t *testing.T, flags []string) served {
	d := start(t, append([]string{
		"runtrail", "serve", "--data", t.TempDir(), "--listen=127.0.0.1:9080", "--nats-listen=127.0.0.1:0", "--rules-interval=0",
		"--tls-cert", labCertificate, "--tls-key", labKey,
		"--reports-htpasswd", testenv.Htpasswd(t, "puppet"), "--htpasswd", testenv.Htpasswd(t, "ann"), "--admins=ann",
	}, flags...)...)
	d.printed(t, "Dashboard")
	client, err := api.NewClient(api.Login{Server: labSite, CAFile: labSSLDir + "/certs/ca.pem"})
	if err != nil {
		t.Fatal(err)
	}
	return served{d, &testenv.Runtrail{Client: client, NATSURL: d.printed(t, "Shippers")}}
}

// askLabCA has the doctor fetch the revocation list from the real CA, as on a host that is not the CA's.
func askLabCA(t *testing.T) {
	ssldir := filepath.Join(filepath.Dir(testenv.WriteFile(t, "puppet.conf", "[main]\nserver = "+labServer)), "ssl")
	if err := os.Symlink(labNodeDir+"/etc/ssl", ssldir); err != nil {
		t.Fatal(err)
	}
	expect(t, command("runtrail", "doctor", "--data", t.TempDir(), "--ssldir", ssldir), 1, "the list comes from "+labServer+":8140")
}

// revokeLabNode has the real CA do it, which first needs a copy: the lab signs its nodes' certificates itself.
func revokeLabNode(t *testing.T) {
	expect(t, exec.Command("install", "--owner=puppet", labNodeDir+"/etc/ssl/certs/"+labNode+".pem", labCADir+"/signed/"), 0)
	expect(t, exec.Command("curl", "--fail-with-body", "--cacert", labSSLDir+"/certs/ca.pem", "--cert", labCertificate, "--key", labKey,
		"--request", "PUT", "--json", `{"desired_state": "revoked"}`, "https://"+labServer+":8140/puppet-ca/v1/certificate_status/"+labNode), 0)
}

func get(t *testing.T, url string) string {
	t.Helper()
	return html.UnescapeString(testenv.Get(t, url))
}
