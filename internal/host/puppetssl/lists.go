package puppetssl

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
)

const listBlock = "X509 CRL"

// lists has one revocation list for each issuer, by its raw name.
type lists map[string]*x509.RevocationList

// parseLists takes only those that the CA has signed. origin is a path or an address, for errors.
func (a authority) parseLists(origin string, content []byte) (lists, error) {
	all, err := parsePEM(origin, content, listBlock, x509.ParseRevocationList)
	if err != nil {
		return nil, err
	}
	parsed := lists{}
	for _, list := range all {
		if !a.signed(list) {
			return nil, fmt.Errorf("%s has a list that no CA in %s has signed", origin, a.caFile)
		}
		parsed.add(list)
	}
	return parsed, nil
}

func (a authority) signed(list *x509.RevocationList) bool {
	return slices.ContainsFunc(a.issuers, func(issuer *x509.Certificate) bool { return list.CheckSignatureFrom(issuer) == nil })
}

// add reports whether the list is the first of its issuer, or a newer one.
func (l lists) add(list *x509.RevocationList) bool {
	held := l[string(list.RawIssuer)]
	if held != nil && !isNewer(list, held) {
		return false
	}
	l[string(list.RawIssuer)] = list
	return true
}

// isNewer compares the times first, because a regenerated list starts its numbers again.
func isNewer(list, than *x509.RevocationList) bool {
	if !list.ThisUpdate.Equal(than.ThisUpdate) {
		return list.ThisUpdate.After(than.ThisUpdate)
	}
	return list.Number != nil && than.Number != nil && list.Number.Cmp(than.Number) > 0
}

func (l lists) revoked() map[Serial]bool {
	revoked := map[Serial]bool{}
	for issuer, list := range l {
		for _, entry := range list.RevokedCertificateEntries {
			revoked[Serial{issuer, entry.SerialNumber.String()}] = true
		}
	}
	return revoked
}

func (l lists) encode() (content []byte) {
	for _, issuer := range slices.Sorted(maps.Keys(l)) {
		content = append(content, pem.EncodeToMemory(&pem.Block{Type: listBlock, Bytes: l[issuer].Raw})...)
	}
	return content
}
