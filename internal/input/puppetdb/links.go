package puppetdb

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
)

var eventsLink = regexp.MustCompile(`^` + queryPath + `/reports/(\w+)/events$`)

// fetchLink returns what one of PuppetDB's links leads to. It takes no redirect, which could lead to another host.
func (c *Client) fetchLink(ctx context.Context, href string) ([]byte, error) {
	target, err := c.resolve(href)
	if err != nil {
		return nil, err
	}
	direct := *c.http
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	answer, err := c.send(ctx, &direct, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// resolve refuses a link to anything but this PuppetDB's query API.
func (c *Client) resolve(href string) (*url.URL, error) {
	link, err := url.Parse(href)
	if err != nil || !strings.HasPrefix(path.Clean(link.Path), queryPath+"/") || (link.Host != "" && !strings.EqualFold(link.Host, c.url.Host)) {
		return nil, fmt.Errorf("the link %q is not to the query API of %s", href, c.url.Redacted())
	}
	// PuppetDB 7.12 and 8.4 answer this link with status 500, and the query that it stands for with the events.
	if match := eventsLink.FindStringSubmatch(link.Path); match != nil {
		target := c.url.JoinPath(queryPath, "events")
		target.RawQuery = url.Values{"query": {`["=","report","` + match[1] + `"]`}}.Encode()
		return target, nil
	}
	return c.url.JoinPath(link.EscapedPath()), nil
}
