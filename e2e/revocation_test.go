package e2e_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestARevokedNodeIsShutOutWithoutASetting(t *testing.T) {
	t.Parallel()
	ca, confDir, data := testenv.NewPuppetCA(t), t.TempDir(), t.TempDir()
	own, caFile := puppetssl.Settings{Dir: filepath.Join(confDir, "ssl")}, filepath.Join(confDir, "ssl", "ca", "ca_crl.pem")
	ca.Issue(own, "localhost")
	first, second := ca.SSLDir("first"), ca.SSLDir("second")
	doctor := func(words ...string) {
		t.Helper()
		expect(t, command("runtrail", "doctor", "--data", data, "--ssldir", own.Dir, "--listen", testenv.FreeAddress(t)), 1, words...)
	}
	shipper := func(to served, node puppetssl.Settings) []string {
		return []string{"runtrail-shipper", "--nats", to.NATSURL, "--ssldir", node.Dir, "--spool", t.TempDir(), "--report", "reports/quiet.yaml"}
	}
	doctor("note    revocation   nothing refreshes the revocation list")

	ca.WriteCRL(caFile)
	doctor("ok      revocation   the list comes from " + caFile)
	s := serve(t, data, "--ssldir", own.Dir)
	start(t, shipper(s, first)...).output.WaitFor(t, "connected to NATS")
	ca.Revoke("first")
	ca.WriteCRL(caFile)
	s.output.WaitFor(t, "closed the connection of a shipper whose certificate has been revoked")
	_ = s.stop(syscall.SIGTERM)

	if err := os.Remove(caFile); err != nil {
		t.Fatal(err)
	}
	authority := ca.Serve()
	defer authority.Close()
	address := authority.Listener.Addr().String()
	if err := os.WriteFile(filepath.Join(confDir, "puppet.conf"), []byte("server_list = "+address), 0o600); err != nil {
		t.Fatal(err)
	}
	doctor("ok      revocation   the list comes from " + address)
	authority.Close()
	s = serve(t, data, "--ssldir", own.Dir)
	s.output.WaitFor(t, "cannot refresh the revocation list")
	expect(t, command(append(shipper(s, first), "--once")...), 1, "the server refuses this host's certificate")
	expect(t, command(append(shipper(s, second), "--once")...), 0)
}

func TestAStaleRevocationListShowsOnThePages(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), "--ssldir", testenv.NewPuppetCA(t).SSLDir("localhost").Dir)
	s.output.WaitFor(t, "the revocation list is stale")
	expectText(t, get(t, s.URL+"/delivery"), "nothing refreshes the revocation list")
}
