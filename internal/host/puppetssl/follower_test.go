package puppetssl_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/testenv"
)

// host is a server with a puppet.conf of its own, and a node of its CA.
type host struct {
	t        *testing.T
	ca       *testenv.PuppetCA
	settings puppetssl.Settings
	confDir  string
	kept     string
	node     []puppetssl.Serial
}

func newHost(t *testing.T) *host {
	h := &host{t: t, ca: testenv.NewPuppetCA(t), confDir: t.TempDir(), kept: filepath.Join(t.TempDir(), "crl.pem")}
	h.settings.Dir = filepath.Join(h.confDir, "ssl")
	h.ca.Issue(h.settings, "runtrail")
	node := h.ca.SSLDir("node").Dir
	pair, err := tls.LoadX509KeyPair(filepath.Join(node, "certs", "node.pem"), filepath.Join(node, "private_keys", "node.pem"))
	h.must(err)
	h.node = puppetssl.Serials([][]*x509.Certificate{{pair.Leaf}})
	return h
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) configure(lines ...string) {
	h.must(os.WriteFile(filepath.Join(h.confDir, "puppet.conf"), []byte(strings.Join(lines, "\n")), 0o600))
}

func (h *host) serve() *httptest.Server {
	server := h.ca.Serve()
	h.t.Cleanup(server.Close)
	return server
}

func named(server *httptest.Server) string {
	name, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return "ca_server = " + name + "\nca_port = " + port
}

func (h *host) follow() *puppetssl.Follower {
	h.t.Helper()
	follower, err := h.settings.Follow(h.kept, testenv.Log(h.t))
	h.must(err)
	return follower
}

// expectRefresh checks a refresh's error, and whether the node is revoked after it.
func (h *host) expectRefresh(follower *puppetssl.Follower, failure string, revoked bool) {
	h.t.Helper()
	_, err := follower.Refresh(h.t.Context())
	expectError(h.t, err, failure)
	if got := follower.Current().Revokes(h.node); got != revoked {
		h.t.Errorf("revoked is %t", got)
	}
}

func (h *host) keepCurrent(follower *puppetssl.Follower, until func() bool) {
	ctx, stop := context.WithCancel(h.t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { follower.KeepCurrent(ctx) })
	testenv.Eventually(h.t, "the follower has done its round", until)
}

func (h *host) age(paths ...string) {
	for _, path := range paths {
		h.must(os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
}

func (h *host) agentsList() string { return filepath.Join(h.settings.Dir, "crl.pem") }

func TestARevocationComesFromTheCAAndOutlastsARestartWithoutIt(t *testing.T) {
	h := newHost(t)
	server := h.serve()
	h.configure("server_list = " + testenv.FreeAddress(t) + "," + server.Listener.Addr().String())
	h.age(h.agentsList())
	follower := h.follow()
	h.expectRefresh(follower, "", false)
	h.ca.Revoke("node")
	h.keepCurrent(follower, func() bool { _, err := os.Stat(h.kept); return err == nil })

	server.Close()
	follower = h.follow()
	h.expectRefresh(follower, "connection refused", true)
	expectError(t, follower.Stale(), "")

	h.age(h.kept)
	log := testenv.NewOutput(t)
	follower, err := h.settings.Follow(h.kept, log.Logger())
	h.must(err)
	h.keepCurrent(follower, func() bool { return strings.Contains(log.String(), "the revocation list is stale") })
	follower = h.follow() // The failed round has not made the list look fresh.
	h.expectRefresh(follower, "connection refused", true)
	expectError(t, follower.Stale(), "has not been refreshed since")

	h.configure(named(h.serve()))
	h.expectRefresh(follower, "", true)
	expectError(t, follower.Stale(), "")
}

func TestTheCAsOwnFileCountsOnlyIfItIsOursAndCurrent(t *testing.T) {
	h := newHost(t)
	file := filepath.Join(h.confDir, "authority", "ca_crl.pem")
	const cadir = "[server]\ncadir = $confdir/authority"
	h.configure(cadir)
	follower := h.follow()
	testenv.NewPuppetCA(t).WriteCRL(file)
	h.expectRefresh(follower, "names no CA", false)
	expectError(t, follower.Stale(), "nothing refreshes the revocation list")

	h.ca.WriteCRL(file)
	h.expectRefresh(follower, "", false)
	expectError(t, follower.Stale(), "")

	h.ca.Revoke("node") // The CA has moved, and left its file behind.
	h.configure(named(h.serve()), cadir)
	h.expectRefresh(follower, "", true)
	h.configure(cadir)
	h.expectRefresh(follower, "names no CA", true)

	h.ca.WriteCRL(file)
	h.must(os.Remove(h.agentsList()))
	h.expectRefresh(h.follow(), "", true)
}

func TestAFileThatCannotBeReadLeavesTheCAToAsk(t *testing.T) {
	h := newHost(t)
	h.configure(named(h.serve()), "cacrl = $confdir") // Not even root can read a folder.
	h.ca.Revoke("node")
	h.expectRefresh(h.follow(), "", true)
}

func TestOnlyANewerListOfOurCAIsTaken(t *testing.T) {
	h := newHost(t)
	before, err := os.ReadFile(h.agentsList())
	h.must(err)
	h.ca.Revoke("node")
	honest := h.serve()
	h.configure(named(honest))
	follower := h.follow()
	h.expectRefresh(follower, "", true)

	answers := func(handler http.HandlerFunc, failure string) {
		t.Helper()
		server := httptest.NewUnstartedServer(handler)
		server.TLS = honest.TLS
		server.StartTLS()
		defer server.Close()
		h.configure(named(server))
		h.expectRefresh(follower, failure, true)
	}
	foreign := filepath.Join(testenv.NewPuppetCA(t).SSLDir("a").Dir, "crl.pem")
	answers(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(before) }, "older than the one in force")
	answers(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, foreign) }, "no CA in")
	answers(func(http.ResponseWriter, *http.Request) {}, "holds no X509 CRL")
	answers(http.RedirectHandler(honest.URL, http.StatusFound).ServeHTTP, "302")

	stranger := testenv.NewPuppetCA(t).Serve()
	defer stranger.Close()
	h.configure(named(stranger))
	h.expectRefresh(follower, "not a valid one of this host's Puppet CA", true)

	h.ca.Issue(h.settings, "runtrail")
	h.must(os.WriteFile(h.agentsList(), before, 0o600))
	testenv.Eventually(t, "the files are read again", func() bool { return !follower.Current().Replaced() })
	if !follower.Current().Revokes(h.node) {
		t.Error("the agent's older list took the place of the CA's")
	}
}

func TestAListOfAnEarlierCADoesNotCount(t *testing.T) {
	h := newHost(t)
	testenv.NewPuppetCA(t).WriteCRL(h.kept)
	h.must(os.Remove(h.agentsList()))
	_, err := h.settings.Follow(h.kept, testenv.Log(t))
	expectError(t, err, "no revocation list")
}

func TestANamedListIsTheOnlyOne(t *testing.T) {
	h := newHost(t)
	h.configure(named(h.serve()))
	h.settings.CRL = h.agentsList()
	h.ca.Revoke("node")
	h.ca.WriteCRL(h.kept)
	follower := h.follow()
	h.expectRefresh(follower, "", false)
	expectError(t, follower.Stale(), "")

	h.ca.ExpireCRL()
	h.ca.WriteCRL(h.settings.CRL)
	follower = h.follow()
	h.expectRefresh(follower, "", true)
	expectError(t, follower.Stale(), "ran out on")
}
