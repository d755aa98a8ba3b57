package testenv

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"os"
	"path/filepath"
	"time"

	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/puppetssl"
)

// PuppetCA is a root and an intermediate, as Puppet Server makes them, and the ssldirs that it has filled.
type PuppetCA struct {
	// NewKey makes the key of each certificate. Puppet's own, RSA of 4096 bits, would take seconds each.
	NewKey func() (crypto.Signer, error)

	t            Owner
	root, signer keyPair
	serials      map[string]*big.Int
	revoked      []x509.RevocationListEntry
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
	ca := &PuppetCA{t: t, serials: map[string]*big.Int{}}
	ca.NewKey = func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }
	authority := x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign}
	ca.root = ca.sign("Puppet Root CA", authority, nil)
	ca.signer = ca.sign("Puppet CA", authority, &ca.root)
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
	ca.write(filepath.Join(to.Dir, "certs", "ca.pem"), "CERTIFICATE", ca.signer.certificate.Raw, ca.root.certificate.Raw)
	ca.writeCRL(to)
	ca.write(filepath.Join(to.Dir, "private_keys", certname+".pem"), "PRIVATE KEY", key)
	ca.write(filepath.Join(to.Dir, "certs", certname+".pem"), "CERTIFICATE", pair.certificate.Raw)
}

// Revoke revokes a name's latest certificate, and tells one ssldir.
func (ca *PuppetCA) Revoke(certname string, told puppetssl.Settings) {
	ca.revoked = append(ca.revoked, x509.RevocationListEntry{SerialNumber: ca.serials[certname], RevocationTime: time.Now()})
	ca.writeCRL(told)
}

func (ca *PuppetCA) writeCRL(to puppetssl.Settings) {
	list := func(issuer keyPair, entries []x509.RevocationListEntry) []byte {
		template := &x509.RevocationList{Number: big.NewInt(int64(len(entries))), NextUpdate: time.Now().Add(time.Hour), RevokedCertificateEntries: entries}
		raw, err := x509.CreateRevocationList(rand.Reader, template, issuer.certificate, issuer.key)
		ca.must(err)
		return raw
	}
	ca.write(filepath.Join(to.Dir, "crl.pem"), "X509 CRL", list(ca.signer, ca.revoked), list(ca.root, nil))
}

func (ca *PuppetCA) sign(name string, template x509.Certificate, issuer *keyPair) keyPair {
	key, err := ca.NewKey()
	ca.must(err)
	template.Subject, template.NotBefore, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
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

func (ca *PuppetCA) write(path, kind string, blocks ...[]byte) {
	var content bytes.Buffer
	for _, block := range blocks {
		content.Write(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: block}))
	}
	ca.must(os.MkdirAll(filepath.Dir(path), 0o700))
	ca.must(durable.Write(path, &content))
}

func (ca *PuppetCA) must(err error) {
	if err != nil {
		ca.t.Fatal(err)
	}
}
