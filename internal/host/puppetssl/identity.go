package puppetssl

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"
)

// Identity is a host's certificate and whom it trusts, as its files were at one time.
type Identity struct {
	certificate tls.Certificate
	authority
	path     string
	modified time.Time
}

// Certname is the name that the certificate was issued to.
func (id *Identity) Certname() string { return id.certificate.Leaf.Subject.CommonName }

// Expires is when the certificate does.
func (id *Identity) Expires() time.Time { return id.certificate.Leaf.NotAfter }

// Describe names the certificate, or says why no peer would take it.
func (id *Identity) Describe() (string, error) {
	until := id.Expires().Format(time.DateOnly)
	if time.Now().After(id.Expires()) {
		return "", fmt.Errorf("%s expired on %s: have the CA issue a new one", id.path, until)
	}
	return fmt.Sprintf("%s until %s, by %s", id.Certname(), until, id.path), nil
}

// Replaced reports whether the certificate's file has changed or gone since it was read.
func (id *Identity) Replaced() bool {
	now, err := os.Stat(id.path)
	return err != nil || !now.ModTime().Equal(id.modified)
}

// Read returns the identity as it is now. An agent may be set up to keep no revocation list, so it needs none.
func (s Settings) Read() (*Identity, error) {
	found, err := s.find()
	if err != nil {
		return nil, err
	}
	return found.read()
}

func (id *Identity) issuer() string { return string(id.certificate.Leaf.RawIssuer) }

// with returns the identity with the offered lists that are newer, and signed by the CA that the host now trusts.
func (id *Identity) with(offered lists) *Identity {
	newest, changed := lists{}, false
	maps.Copy(newest, id.lists)
	for _, list := range offered {
		changed = id.signed(list) && newest.add(list) || changed
	}
	if !changed {
		return id
	}
	next := *id
	next.lists, next.revoked = newest, newest.revoked()
	return &next
}

func (f files) read() (*Identity, error) {
	info, err := os.Stat(f.certificate)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no certificate at %s: sign its request on the CA, and let the agent run", f.certificate)
	} else if err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return nil, fmt.Errorf("read %s and its key: %w", f.certificate, err)
	}
	trusted, err := readAuthority(f.ca, f.crl)
	return &Identity{certificate, trusted, f.certificate, info.ModTime()}, err
}

// ServerConfig takes clients with a certificate of the CA that is not revoked.
func (id *Identity) ServerConfig() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{id.certificate},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: id.roots,
		VerifyConnection: func(state tls.ConnectionState) error { return id.checkRevocation(state.VerifiedChains) },
	}
}

// ClientConfig takes a server whose certificate is the CA's, not revoked, and for one of the hosts.
func (id *Identity) ClientConfig(hosts []string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{id.certificate},
		InsecureSkipVerify: true, // VerifyServer stands in for it.
		VerifyConnection: func(state tls.ConnectionState) error {
			chains, err := VerifyServer(state.PeerCertificates, id.roots, hosts)
			if err != nil {
				return err
			}
			return id.checkRevocation(chains)
		},
	}
}
