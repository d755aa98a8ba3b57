// Package puppetdb copies reports and labels out of PuppetDB, through its query API.
package puppetdb

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	queryPath    = "/pdb/query/v4"
	queryTimeout = 5 * time.Minute
	tlsHint      = "give the Puppet CA with --puppetdb-ca, and a certificate that PuppetDB allows with --puppetdb-cert and --puppetdb-key"
)

// Config is described by the --puppetdb flags of "runtrail import".
type Config struct {
	URL                       string
	CertFile, KeyFile, CAFile string
}

// Client asks one PuppetDB.
type Client struct {
	url  *url.URL
	http *http.Client
}

// NewClient reads the certificates, and does not connect yet.
func NewClient(config Config) (*Client, error) {
	base, ok := api.ParseURL(strings.TrimSuffix(strings.TrimRight(config.URL, "/"), queryPath))
	if !ok {
		return nil, errors.New("--puppetdb must be a URL such as http://localhost:8080 or https://puppetdb.example.com:8081")
	}
	secure, err := tlsConfig(config, base.Hostname())
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = secure
	return &Client{base, &http.Client{Transport: transport, Timeout: queryTimeout}}, nil
}

func tlsConfig(config Config, host string) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if config.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(config.CertFile, config.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read --puppetdb-cert and --puppetdb-key: %w", err)
		}
		settings.Certificates = []tls.Certificate{certificate}
	}
	if config.CAFile != "" {
		roots, err := api.ReadCA(config.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--puppetdb-ca: %w", err)
		}
		settings.InsecureSkipVerify = true // VerifyServer stands in for it.
		settings.VerifyConnection = func(state tls.ConnectionState) error {
			if _, err := puppetssl.VerifyServer(state.PeerCertificates, roots, []string{host}); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	return settings, nil
}

// clause is an expression of PuppetDB's query language: an operator, then strings or other clauses.
type clause []any

type request struct {
	Query   clause     `json:"query,omitempty"`
	OrderBy []ordering `json:"order_by,omitempty"`
	Limit   int        `json:"limit,omitempty"`
}

type ordering struct {
	Field string `json:"field"`
	Order string `json:"order"`
}

// query returns the rows of one of the API's entities, such as reports.
func query[Row any](ctx context.Context, c *Client, entity string, q request) (rows []Row, err error) {
	body, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	answer, err := c.send(ctx, c.http, http.MethodPost, c.url.JoinPath(queryPath, entity), body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	if err := json.NewDecoder(answer).Decode(&rows); err != nil {
		return nil, fmt.Errorf("read the %s from %s: %w; check that it is PuppetDB, and see its log", entity, c.url.Redacted(), err)
	}
	return rows, nil
}

// send returns the body of a successful answer, or an error with a hint.
func (c *Client) send(ctx context.Context, via *http.Client, method string, to *url.URL, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := via.Do(request)
	switch _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case distrusted, err != nil && strings.Contains(err.Error(), "tls:"):
		return nil, fmt.Errorf("ask PuppetDB: %w; %s", err, tlsHint)
	case err != nil:
		return nil, fmt.Errorf("ask PuppetDB: %w; it usually listens on http://localhost:8080, and on port 8081 with https", err)
	case response.StatusCode == http.StatusOK:
		return response.Body, nil
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 300))
	err = fmt.Errorf("PuppetDB at %s answered %s: %q", c.url.Redacted(), response.Status, bytes.TrimSpace(reason))
	if response.StatusCode == http.StatusForbidden {
		err = fmt.Errorf("%w; add the certificate's name to PuppetDB's certificate-allowlist", err)
	}
	return nil, err
}
