package e2e_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/runtrail/runtrail/internal/testenv"
)

// proxy stands before one of the test's own servers. Each fault lasts until its end is called.
type proxy struct {
	*toxiproxy.Proxy
	t *testing.T
}

func newProxy(t *testing.T, upstream string) proxy {
	t.Helper()
	zerolog.SetGlobalLevel(zerolog.Disabled) // Its toxics log apart from their server.
	owner := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := proxy{toxiproxy.NewProxy(owner, upstream, testenv.FreeAddress(t), upstream), t}
	p.must(p.Start())
	t.Cleanup(p.Stop)
	return p
}

func hostOf(address string) string {
	parsed, _ := url.Parse(address)
	return parsed.Host
}

// inPlaceOf returns the URL with the proxy for its host.
func (p proxy) inPlaceOf(address string) string {
	return strings.Replace(address, hostOf(address), p.Listen, 1)
}

func (p proxy) cut(string) (end func()) {
	p.Stop()
	return func() { p.must(p.Start()) }
}

// stall swallows what goes in that direction, and at its end closes the connections.
func (p proxy) stall(direction string) (end func()) {
	return p.poison(direction, "timeout", `"timeout": 0`)
}

func (p proxy) slow(direction string) (end func()) {
	return p.poison(direction, "bandwidth", `"rate": 20`)
}

func (p proxy) poison(direction, kind, attributes string) (end func()) {
	_, err := p.Toxics.AddToxicJson(strings.NewReader(
		fmt.Sprintf(`{"name": %q, "type": %[1]q, "stream": %q, "attributes": {%s}}`, kind, direction, attributes)))
	p.must(err)
	return func() { p.must(p.Toxics.RemoveToxic(p.t.Context(), kind)) }
}

func (p proxy) must(err error) {
	if err != nil {
		p.t.Fatal(err)
	}
}
