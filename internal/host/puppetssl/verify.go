package puppetssl

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
)

// VerifyServer takes a certificate of the Puppet CA that is for one of the hosts. It stands in
// for Go's own check, which refuses one that has only a common name, as many of Puppet's do.
func VerifyServer(presented []*x509.Certificate, roots *x509.CertPool, hosts []string) ([][]*x509.Certificate, error) {
	leaf, intermediates := presented[0], x509.NewCertPool()
	for _, certificate := range presented[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	if err != nil {
		return nil, fmt.Errorf("the server's certificate is not a valid one of this host's Puppet CA: %w", err)
	}
	if !slices.ContainsFunc(hosts, func(host string) bool { return isFor(leaf, host) }) {
		return nil, fmt.Errorf("the server's certificate is for %s: use that name in its URL, not %s", leaf.Subject.CommonName, strings.Join(hosts, " or "))
	}
	return chains, nil
}

func isFor(leaf *x509.Certificate, host string) bool {
	return leaf.VerifyHostname(host) == nil || strings.EqualFold(host, leaf.Subject.CommonName)
}
