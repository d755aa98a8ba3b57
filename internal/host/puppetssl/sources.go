package puppetssl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/host/puppetconf"
)

const (
	askTimeout = 10 * time.Second
	// maxListSize has room for about a million revocations.
	maxListSize = 64 << 20
)

// sources are where the CA's current list may be had.
type sources struct {
	// files are where a CA on this host would keep it. Another CA's file there fails its signature.
	files   []string
	servers []string
	// whyNoServer explains an empty servers, and says how to fix that.
	whyNoServer string
}

// noSource means that no file or server is known to have the list, so retrying will not help.
type noSource string

func (n noSource) Error() string { return string(n) }

func (f *Follower) sources() (s sources) {
	layouts := puppetconf.Packaged()
	switch conf, err := puppetconf.ForSSLDir(layouts, f.found.dir); {
	case err != nil:
		s.whyNoServer = fmt.Sprintf("let this user %v", err)
	case conf == nil:
		s.whyNoServer = fmt.Sprintf("no puppet.conf has %s as its ssldir, so give --ssldir the agent's own, or --crl a list that you keep current", f.found.dir)
	default:
		s.files, s.servers = []string{conf.CACRL()}, conf.CAServers()
		s.whyNoServer = fmt.Sprintf("%s names no CA, so set server or ca_server in its [main] section", conf.Path)
	}
	s.files = append(s.files, filepath.Join(f.found.dir, "ca", "ca_crl.pem"))
	for _, layout := range layouts {
		if layout.CADir != "" {
			s.files = append(s.files, filepath.Join(layout.CADir, "ca_crl.pem"))
		}
	}
	return s
}

// readCAFile returns the first of the files that has the latest list, or else why one that is there cannot be read.
func (f *Follower) readCAFile(paths []string) (_ string, denied error) {
	for _, path := range paths {
		isLatest, err := f.adoptFile(path)
		if isLatest {
			return path, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			denied = cmp.Or(denied, err)
		}
	}
	return "", denied
}

// namesThisHost reports whether this host is the CA. If not, a CA's file here is left over from before a move.
func (f *Follower) namesThisHost(servers []string) bool {
	return slices.ContainsFunc(servers, func(address string) bool {
		host, _, _ := net.SplitHostPort(address)
		return isFor(f.Current().certificate.Leaf, host)
	})
}

// askCA returns the first of the servers that has the latest list.
func (f *Follower) askCA(ctx context.Context, servers []string) (string, error) {
	var failures []string
	for _, address := range servers {
		content, err := f.download(ctx, address)
		if err == nil {
			var isLatest bool
			if isLatest, err = f.adopt("its answer", content); isLatest {
				return address, nil
			} else if err == nil {
				err = fmt.Errorf("its list is older than the one in force, which stays until you delete %s and restart", f.keptFile)
			}
		}
		failures = append(failures, fmt.Sprintf("%s (%v)", address, err))
	}
	return "", fmt.Errorf("see that this host can get it from the CA at %s", strings.Join(failures, " or "))
}

// download takes neither a proxy nor a redirect, which would lead to a host that puppet.conf does not name.
func (f *Follower) download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	endpoint := url.URL{Scheme: "https", Host: address, Path: "/puppet-ca/v1/certificate_revocation_list/ca"}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain")
	transport := &http.Transport{TLSClientConfig: f.Current().ClientConfig([]string{endpoint.Hostname()}), DisableKeepAlives: true}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxListSize))
}
