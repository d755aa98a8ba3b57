package puppetssl_test

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/testenv"
)

func read(t *testing.T, settings puppetssl.Settings) *puppetssl.Identity {
	t.Helper()
	identity, err := settings.Read()
	if err != nil {
		t.Fatal(err)
	}
	return identity
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func handshake(t *testing.T, client, server puppetssl.Settings, host string) error {
	t.Helper()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", read(t, server).ServerConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	served := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			err = conn.(*tls.Conn).Handshake()
			_ = conn.Close()
		}
		served <- err
	}()
	var conn net.Conn
	if conn, err = tls.Dial("tcp", listener.Addr().String(), read(t, client).ClientConfig([]string{host})); err == nil {
		defer func() { _ = conn.Close() }()
	}
	return errors.Join(err, <-served)
}

func TestEachSideChecksTheOther(t *testing.T) {
	ca, otherCA := testenv.NewPuppetCA(t), testenv.NewPuppetCA(t)
	server, node, stranger := ca.SSLDir("runtrail", "alias"), ca.SSLDir("node"), otherCA.SSLDir("runtrail")
	expectError(t, handshake(t, node, server, "runtrail"), "")
	expectError(t, handshake(t, node, server, "alias"), "")
	expectError(t, handshake(t, node, ca.SSLDir("other-node"), "runtrail"), "is for other-node")
	expectError(t, handshake(t, node, stranger, "runtrail"), "not a valid one of this host's Puppet CA")

	trusted, _ := os.ReadFile(filepath.Join(node.Dir, "certs", "ca.pem"))
	_, _ = os.WriteFile(filepath.Join(stranger.Dir, "certs", "ca.pem"), trusted, 0o600), os.Remove(filepath.Join(stranger.Dir, "crl.pem"))
	expectError(t, handshake(t, stranger, server, "runtrail"), "unknown authority")

	ca.Revoke("node", server)
	expectError(t, handshake(t, node, server, "runtrail"), "node is revoked")
	ca.Revoke("runtrail", node)
	expectError(t, handshake(t, node, server, "runtrail"), "runtrail is revoked")
}

func TestAServerNeedsItsOwnCAsRevocationList(t *testing.T) {
	server := testenv.NewPuppetCA(t).SSLDir("runtrail")
	server.CRL = filepath.Join(testenv.NewPuppetCA(t).SSLDir("a").Dir, "crl.pem")
	_, err := server.Follow("", testenv.Log(t))
	expectError(t, err, "no CA in")

	server.CRL += ".missing"
	_, err = server.Follow("", testenv.Log(t))
	expectError(t, err, "no revocation list")
}

func TestTheHostsOwnCertificateIsPickedAmongSeveral(t *testing.T) {
	ca, settings := testenv.NewPuppetCA(t), puppetssl.Settings{Dir: filepath.Join(t.TempDir(), "ssl")}
	picks := func(settings puppetssl.Settings, want string) {
		t.Helper()
		if got := read(t, settings).Certname(); got != want {
			t.Errorf("picked %s, want %s", got, want)
		}
	}
	ca.Issue(settings, "a.invalid")
	ca.Issue(settings, "b.invalid")
	_, err := settings.Read()
	expectError(t, err, "--ssl-certname")

	host, _ := os.Hostname()
	ca.Issue(settings, strings.ToLower(host)+".invalid")
	picks(settings, strings.ToLower(host)+".invalid")
	_ = os.WriteFile(filepath.Join(settings.Dir, "..", "puppet.conf"), []byte("[main]\r\n# certname = a.invalid\r\n  certname = b.invalid\r\n"), 0o600)
	picks(settings, "b.invalid")
	picks(puppetssl.Settings{Dir: settings.Dir, Certname: "a.invalid"}, "a.invalid")
}
