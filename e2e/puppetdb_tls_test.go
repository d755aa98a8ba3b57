package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func TestPuppetDBWithClientCertificates(t *testing.T) {
	p, s := newPuppetDB(t), serve(t, t.TempDir())
	p.storeReport(t, p.sample(t, "changed.yaml", "a", 1))
	p.waitFor(t, 1, "reports")

	plain, _ := url.Parse(p.url)
	front := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(plain))
	front.TLS, front.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequireAnyClientCert}, log.New(testenv.NewOutput(t), "", 0)
	front.StartTLS()
	defer front.Close()
	p.url = front.URL

	// The front's own certificate signs itself, and will do for the client too.
	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certFile := testenv.WriteFile(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	keyFile := testenv.WriteFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	expect(t, command(p.importInto(s)...), 1, "unknown authority", "--puppetdb-ca")
	expect(t, command(p.importInto(s, "--puppetdb-ca", certFile)...), 1, "--puppetdb-cert")
	expect(t, command(p.importInto(s, "--puppetdb-ca", certFile, "--puppetdb-cert", certFile, "--puppetdb-key", keyFile)...), 0)
	s.Expect(t, "SELECT count() FROM runs WHERE certname = 'a"+p.domain+"'", "1")
}
