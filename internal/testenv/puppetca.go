package testenv

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
)

// PuppetCA is a root and an intermediate, as Puppet Server makes them, and the ssldirs that it has filled.
type PuppetCA struct {
	// NewKey makes the key of each certificate. Puppet's own, RSA of 4096 bits, would take seconds each.
	NewKey func() (crypto.Signer, error)
	// Lifetime is that of each certificate.
	Lifetime time.Duration

	t            Owner
	root, signer keyPair
	serials      map[string]*big.Int
	revoked      []x509.RevocationListEntry
	nextUpdate   time.Time
	lists        atomic.Pointer[[]byte]
}

// Owner is the part of a test that a [PuppetCA] needs.
type Owner interface {
	TempDir() string
	Fatal(args ...any)
}

type keyPair struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

// NewPuppetCA returns one that no other trusts.
func NewPuppetCA(t Owner) *PuppetCA {
	ca := &PuppetCA{Lifetime: 5 * 365 * 24 * time.Hour, t: t, serials: map[string]*big.Int{}, nextUpdate: time.Now().Add(time.Hour)}
	ca.NewKey = func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }
	authority := x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign}
	ca.root = ca.sign("Puppet Root CA", authority, nil)
	ca.signer = ca.sign("Puppet CA", authority, &ca.root)
	ca.renewLists()
	return ca
}

// SSLDir returns a new one, with a certificate that has only a common name unless it is given others.
func (ca *PuppetCA) SSLDir(certname string, altNames ...string) puppetssl.Settings {
	settings := puppetssl.Settings{Dir: ca.t.TempDir()}
	ca.Issue(settings, certname, altNames...)
	return settings
}

// Issue puts a new key and certificate in an ssldir, with the CA's files as they are now.
func (ca *PuppetCA) Issue(to puppetssl.Settings, certname string, altNames ...string) {
	pair := ca.sign(certname, x509.Certificate{DNSNames: altNames}, &ca.signer)
	key, err := x509.MarshalPKCS8PrivateKey(pair.key)
	ca.must(err)
	ca.write(filepath.Join(to.Dir, "certs", "ca.pem"), encodePEM("CERTIFICATE", ca.signer.certificate.Raw, ca.root.certificate.Raw))
	ca.WriteCRL(filepath.Join(to.Dir, "crl.pem"))
	ca.write(filepath.Join(to.Dir, "private_keys", certname+".pem"), encodePEM("PRIVATE KEY", key))
	ca.write(filepath.Join(to.Dir, "certs", certname+".pem"), encodePEM("CERTIFICATE", pair.certificate.Raw))
}

// Revoke revokes a name's latest certificate, and tells only those ssldirs.
func (ca *PuppetCA) Revoke(certname string, told ...puppetssl.Settings) {
	ca.revoked = append(ca.revoked, x509.RevocationListEntry{SerialNumber: ca.serials[certname], RevocationTime: time.Now()})
	ca.renewLists()
	for _, to := range told {
		ca.WriteCRL(filepath.Join(to.Dir, "crl.pem"))
	}
}

// WriteCRL puts the CA's current lists in a file.
func (ca *PuppetCA) WriteCRL(path string) { ca.write(path, *ca.lists.Load()) }

// ExpireCRL makes the CA's lists ones that are past their next update.
func (ca *PuppetCA) ExpireCRL() {
	ca.nextUpdate = time.Now().Add(-time.Minute)
	ca.renewLists()
}

// Serve answers for the CA's lists on loopback, as Puppet Server does, until the result is closed.
func (ca *PuppetCA) Serve() *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /puppet-ca/v1/certificate_revocation_list/ca", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(*ca.lists.Load())
	})
	server, own := httptest.NewUnstartedServer(routes), ca.sign("127.0.0.1", x509.Certificate{}, &ca.signer)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{own.certificate.Raw}, PrivateKey: own.key}}}
	server.StartTLS()
	return server
}

func (ca *PuppetCA) renewLists() {
	list := func(issuer keyPair, entries []x509.RevocationListEntry) []byte {
		template := &x509.RevocationList{Number: big.NewInt(int64(len(entries))), NextUpdate: ca.nextUpdate, RevokedCertificateEntries: entries}
		raw, err := x509.CreateRevocationList(rand.Reader, template, issuer.certificate, issuer.key)
		ca.must(err)
		return raw
	}
	ca.lists.Store(new(encodePEM("X509 CRL", list(ca.signer, ca.revoked), list(ca.root, nil))))
}

func (ca *PuppetCA) sign(name string, template x509.Certificate, issuer *keyPair) keyPair {
	key, err := ca.NewKey()
	ca.must(err)
	template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().Add(ca.Lifetime)
	if issuer == nil {
		issuer = &keyPair{&template, key}
	}
	raw, err := x509.CreateCertificate(rand.Reader, &template, issuer.certificate, key.Public(), issuer.key)
	ca.must(err)
	certificate, err := x509.ParseCertificate(raw)
	ca.must(err)
	ca.serials[name] = certificate.SerialNumber
	return keyPair{certificate, key}
}

func encodePEM(kind string, blocks ...[]byte) (content []byte) {
	for _, block := range blocks {
		content = append(content, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: block})...)
	}
	return content
}

func (ca *PuppetCA) write(path string, content []byte) {
	ca.must(os.MkdirAll(filepath.Dir(path), 0o700))
	ca.must(durable.Write(path, bytes.NewReader(content)))
}

func (ca *PuppetCA) must(err error) {
	if err != nil {
		ca.t.Fatal(err)
	}
}
