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
	roots *x509.CertPool
	// revoked is nil without a revocation list.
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

// readAuthority goes by a list that has expired too, since refusing it would shut out a whole fleet.
func readAuthority(caFile, crlFile string) (authority, error) {
	a := authority{roots: x509.NewCertPool()}
	issuers, err := readPEM(caFile, "CERTIFICATE", x509.ParseCertificate)
	if err != nil {
		return a, err
	}
	for _, issuer := range issuers {
		a.roots.AddCert(issuer)
	}
	lists, err := readPEM(crlFile, "X509 CRL", x509.ParseRevocationList)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	} else if err != nil {
		return a, err
	}
	a.revoked = map[Serial]bool{}
	for _, list := range lists {
		if !slices.ContainsFunc(issuers, func(issuer *x509.Certificate) bool { return list.CheckSignatureFrom(issuer) == nil }) {
			return a, fmt.Errorf("%s has a list that no CA in %s has signed", crlFile, caFile)
		}
		for _, entry := range list.RevokedCertificateEntries {
			a.revoked[Serial{string(list.RawIssuer), entry.SerialNumber.String()}] = true
		}
	}
	return a, nil
}

func readPEM[Item any](path, kind string, parse func([]byte) (Item, error)) (items []Item, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		item, err := parse(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: expected only %s blocks: %w", path, kind, err)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, fmt.Errorf("%s holds no %s block", path, kind)
	}
	return items, nil
}
