package puppetssl

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// authority is the Puppet CA, which is often a root and an intermediate with a list each.
type authority struct {
	caFile  string
	issuers []*x509.Certificate
	roots   *x509.CertPool
	lists   lists
	revoked map[Serial]bool
}

// Serial names a certificate as a revocation list does.
type Serial struct{ issuer, number string }

// Serials returns those of a peer's certificate and of its issuers.
func Serials(chains [][]*x509.Certificate) (serials []Serial) {
	for _, certificate := range slices.Concat(chains...) {
		serials = append(serials, Serial{string(certificate.RawIssuer), certificate.SerialNumber.String()})
	}
	return serials
}

// Revokes reports whether any of the certificates is revoked.
func (a authority) Revokes(serials []Serial) bool {
	return slices.ContainsFunc(serials, func(serial Serial) bool { return a.revoked[serial] })
}

func (a authority) checkRevocation(chains [][]*x509.Certificate) error {
	if a.Revokes(Serials(chains)) {
		return fmt.Errorf("the certificate of %s is revoked", chains[0][0].Subject.CommonName)
	}
	return nil
}

// readAuthority accepts an expired revocation list, since refusing it would shut out the whole fleet.
func readAuthority(caFile, crlFile string) (authority, error) {
	a := authority{caFile: caFile, roots: x509.NewCertPool()}
	content, err := os.ReadFile(caFile)
	if err != nil {
		return a, err
	}
	if a.issuers, err = parsePEM(caFile, content, "CERTIFICATE", x509.ParseCertificate); err != nil {
		return a, err
	}
	for _, issuer := range a.issuers {
		a.roots.AddCert(issuer)
	}
	if content, err = os.ReadFile(crlFile); errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	a.lists, err = a.parseLists(crlFile, content)
	a.revoked = a.lists.revoked()
	return a, err
}

func parsePEM[Item any](origin string, content []byte, kind string, parse func([]byte) (Item, error)) (items []Item, err error) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		item, err := parse(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: expected only %s blocks: %w", origin, kind, err)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s holds no %s block", origin, kind)
	}
	return items, nil
}
