package puppetdb

import (
	"crypto/tls"
	"log"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func TestACertificateWithOnlyACommonName(t *testing.T) {
	ca := testenv.NewPuppetCA(t)
	ssl := ca.SSLDir("localhost").Dir
	certificate, err := tls.LoadX509KeyPair(filepath.Join(ssl, "certs", "localhost.pem"), filepath.Join(ssl, "private_keys", "localhost.pem"))
	if err != nil {
		t.Fatal(err)
	}
	db := newMockDB()
	db.store(history(3)...)
	server := httptest.NewUnstartedServer(db)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(testenv.NewOutput(t), "", 0)
	server.StartTLS()
	defer server.Close()

	count := func(url, caFile string) (int, error) {
		t.Helper()
		client, err := NewClient(Config{URL: url, CAFile: caFile})
		if err != nil {
			t.Fatal(err)
		}
		return (&Copier{From: client}).CountReports(t.Context())
	}
	refused := func(url, caFile, reason string) {
		t.Helper()
		if _, err := count(url, caFile); err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), tlsHint) {
			t.Errorf("got %v, want %q and the hint", err, reason)
		}
	}
	byName, caFile := strings.Replace(server.URL, "127.0.0.1", "localhost", 1), filepath.Join(ssl, "certs", "ca.pem")
	if reports, err := count(byName, caFile); reports != 3 || err != nil {
		t.Errorf("got %d reports, %v", reports, err)
	}
	refused(server.URL, caFile, "is for localhost: use that name")
	refused(byName, filepath.Join(testenv.NewPuppetCA(t).SSLDir("other").Dir, "certs", "ca.pem"), "unknown authority")
	refused(byName, "", "certificate")
}
