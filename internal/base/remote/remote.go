// Package remote has what the clients of Runtrail, PuppetDB and the alerts' receivers all need.
package remote

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
)

// ParseURL reports whether the address is an http or https URL with a host.
func ParseURL(address string) (*url.URL, bool) {
	parsed, err := url.Parse(address)
	return parsed, err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// WithoutURL returns the cause of a failed request, without its address, which can hold a secret.
func WithoutURL(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}

// ReadCA returns the certificates in a PEM file.
func ReadCA(path string) (*x509.CertPool, error) {
	content, err := os.ReadFile(path)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(content) {
		err = fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, err
}
