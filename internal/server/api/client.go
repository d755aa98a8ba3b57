package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Client talks to "runtrail serve".
type Client struct {
	server *url.URL
	token  string
	http   *http.Client
}

// Login is described by the flags of the commands that are clients.
type Login struct {
	Server, Token, CAFile string
	// TLS is for a client that has no CAFile, and knows the server's certificate.
	TLS *tls.Config
}

// NewClient does not connect yet.
func NewClient(login Login) (*Client, error) {
	server, ok := ParseURL(login.Server)
	if !ok {
		return nil, errors.New("--server must be a URL such as http://127.0.0.1:8470")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = login.TLS
	if login.CAFile != "" {
		roots, err := ReadCA(login.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--server-ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &Client{server, login.Token, &http.Client{Transport: transport}}, nil
}

// NewLocalClient is for a server in this process.
func NewLocalClient(transport http.RoundTripper) *Client {
	return &Client{server: &url.URL{Scheme: "http", Host: "localhost", Path: "/"}, http: &http.Client{Transport: transport}}
}

// SQL runs a read-only query.
func (c *Client) SQL(ctx context.Context, query string) (result SQLResult, err error) {
	err = c.post(ctx, SQLPath, "text/plain; charset=utf-8", []byte(query), &result)
	return result, err
}

// Import sends a batch of records, and returns once they can be queried.
func (c *Client) Import(ctx context.Context, batch []byte) (counts ImportCounts, err error) {
	err = c.post(ctx, ImportPath, "application/gzip", batch, &counts)
	return counts, err
}

// Missing returns those of the runs that the server lacks and would keep.
func (c *Client) Missing(ctx context.Context, runIDs []string) (missing MissingRuns, err error) {
	err = c.postJSON(ctx, MissingPath, RunIDs{runIDs}, &missing)
	return missing, err
}

// Finish returns once the findings take the runs from since on into account.
func (c *Client) Finish(ctx context.Context, since time.Time) error {
	return c.postJSON(ctx, FinishPath, Finish{since}, &Finish{})
}

// Retire retires a node, or takes that back.
func (c *Client) Retire(ctx context.Context, certname string, retired bool) error {
	method := http.MethodPut
	if !retired {
		method = http.MethodDelete
	}
	return c.send(ctx, method, RetiredPath+url.PathEscape(certname), "application/json", nil, &Retirement{})
}

// Erase returns once the nodes are gone, if it is confirmed.
func (c *Client) Erase(ctx context.Context, request Erase) (removal Removal, err error) {
	err = c.postJSON(ctx, ErasePath, request, &removal)
	return removal, err
}

// Scrub returns once the secrets are gone, if it is confirmed.
func (c *Client) Scrub(ctx context.Context, request Scrub) (removal Removal, err error) {
	err = c.postJSON(ctx, ScrubPath, request, &removal)
	return removal, err
}

// Replay tries a file of rules on the stored runs.
func (c *Client) Replay(ctx context.Context, rules []byte, since, until time.Time) (replay Replay, err error) {
	period := url.Values{"since": {since.UTC().Format(time.RFC3339)}, "until": {until.UTC().Format(time.RFC3339)}}
	err = c.post(ctx, ReplayPath+"?"+period.Encode(), "application/yaml", rules, &replay)
	return replay, err
}

// Report sends a report as Puppet Server's http processor does.
func (c *Client) Report(ctx context.Context, report []byte) (receipt Receipt, err error) {
	err = c.post(ctx, ReportsPath, "application/x-yaml", report, &receipt)
	return receipt, err
}

func (c *Client) postJSON(ctx context.Context, path string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.post(ctx, path, "application/json", body, answer)
}

func (c *Client) post(ctx context.Context, path, contentType string, body []byte, answer any) error {
	return c.send(ctx, http.MethodPost, path, contentType, body, answer)
}

// Get decodes the JSON at a path.
func (c *Client) Get(ctx context.Context, path string, answer any) error {
	return c.send(ctx, http.MethodGet, path, "", nil, answer)
}

// Backup returns the content of a new one, which the caller must check: the server can fail halfway.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	response, err := c.do(ctx, http.MethodGet, BackupPath, "", nil)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

// NotReady returns why the server is not, or nothing if it is.
func (c *Client) NotReady(ctx context.Context) (string, error) {
	response, err := c.do(ctx, http.MethodGet, ReadyPath, "", nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return "", nil
	case http.StatusServiceUnavailable:
		why, err := io.ReadAll(io.LimitReader(response.Body, 200))
		return string(why), err
	}
	return "", c.refusal(response)
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte, answer any) error {
	response, err := c.do(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices && json.NewDecoder(response.Body).Decode(answer) == nil {
		return nil
	}
	return c.refusal(response)
}

func (c *Client) do(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	path, parameters, _ := strings.Cut(path, "?")
	address := c.server.JoinPath(path)
	address.RawQuery = parameters
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if _, distrusted := errors.AsType[*tls.CertificateVerificationError](err); distrusted {
		return nil, fmt.Errorf("%w; use a name that the certificate has, and give its CA with --server-ca", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w; check that runtrail serve is running there, or set --server", err)
	}
	return response, nil
}

func (c *Client) refusal(response *http.Response) error {
	if refusal := (&Error{Status: response.StatusCode}); json.NewDecoder(response.Body).Decode(refusal) == nil && refusal.Message != "" {
		return refusal
	}
	return fmt.Errorf("%s answered %s, and not as Runtrail does: check --server", c.server.Redacted(), response.Status)
}

// ParseURL reports whether the address is an http or https URL with a host.
func ParseURL(address string) (*url.URL, bool) {
	parsed, err := url.Parse(address)
	return parsed, err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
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
