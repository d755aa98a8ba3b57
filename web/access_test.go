package web_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
	"github.com/runtrail/runtrail/web"
)

func basic(name, password string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestAccess(t *testing.T) {
	t.Parallel()
	log, tokens := testenv.NewOutput(t), filepath.Join(t.TempDir(), "tokens")
	// Each header's holder, and what it may do.
	holders := map[string]string{
		"": "", basic("ann", "wrong-secret"): "", "Authorization: Bearer runtrail_guessed-secret": "",
		basic("ann", "ann-secret"): "read", "X-User: anyone": "read",
		basic("root", "root-secret"): "read import admin", "X-User: root": "read import admin",
		basic("puppet", "puppet-secret"): "report import",
	}
	for right, may := range map[access.Right]string{access.Read: "read", access.Send: "report import", access.Admin: "read import admin"} {
		token, err := access.AddToken(tokens, "script-"+string(right), right)
		if err != nil {
			t.Fatal(err)
		}
		holders["Authorization: Bearer "+token] = may
	}
	proxies := make([]access.Network, 1)
	_ = proxies[0].UnmarshalText([]byte("127.0.0.1"))
	s := testenv.Start(t, func(c *server.Config) {
		c.Log, c.Hosts, c.Alerts.ExternalURL = log.Logger(), []string{"alias.example.test"}, "https://runtrail.example.test:8443/"
		c.Access = access.Settings{
			Htpasswd: testenv.Htpasswd(t, "ann", "root"), ReportsHtpasswd: testenv.Htpasswd(t, "puppet"), Tokens: tokens,
			ProxyHeader: "X-User", TrustedProxies: proxies, Admins: []string{"root"},
		}
	})

	t.Run("each route takes its right", func(t *testing.T) { checkRights(t, s.URL, holders) })
	t.Run("each is told what concerns them", func(t *testing.T) { checkNotes(t, s) })
	t.Run("the host is checked", func(t *testing.T) { checkHosts(t, s.URL) })
	if text := log.String(); !strings.Contains(text, "refused a request") || strings.Contains(text, "secret") || strings.Contains(text, "runtrail_") {
		t.Errorf("the log has no refusal, or has a secret:\n%s", text)
	}
}

func checkRights(t *testing.T, site string, holders map[string]string) {
	routes := web.New(web.Config{})
	new(ingest.Receiver).Register(routes)
	for _, route := range routes.Routes() {
		takes := "admin"
		switch {
		case route.Path == "/healthz" || route.Path == "/readyz":
			takes = ""
		case strings.HasPrefix(route.Path, "/reports"):
			takes = "report"
		case strings.HasPrefix(route.Path, "/api/v1/import"), route.Path == "/api/v1/deploys" && route.Method == http.MethodPost:
			takes = "import"
		case strings.Contains(route.Path, "set-aside"), route.Path == "/api/v1/backup", route.Path == "/erase":
		case route.Method == http.MethodGet, route.Path == "/api/v1/sql", route.Path == "/api/v1/rules/test":
			takes = "read"
		}
		for header, may := range holders {
			// The parameter has whoever is let in refused at once, for another reason.
			got := testenv.Do(t, route.Method, site+route.Path+"?nonsense=1", "", header)
			if isRefused := got.Status == http.StatusUnauthorized || got.Status == http.StatusForbidden; isRefused == strings.Contains(may, takes) {
				t.Errorf("%s %s with %q: %v", route.Method, route.Path, header, got)
			}
			if got.Status == http.StatusUnauthorized && (got.Header.Get("WWW-Authenticate") == "" || strings.Contains(got.Body, "<html")) {
				t.Errorf("%s asks for no password, or shows a page", route.Path)
			}
		}
	}
}

func checkNotes(t *testing.T, s *testenv.Runtrail) {
	const why = "and the server&#39;s --admins does not name ann."
	page := func(name, path string) string {
		return testenv.Do(t, http.MethodGet, s.URL+path, "", "X-User: "+name).Body
	}
	report := string(samples.Text(t, "reports/changed.yaml"))
	testenv.Do(t, http.MethodPost, s.URL+"/reports", report, basic("puppet", "puppet-secret"))
	if err := s.Queue(t).Send(t.Context(), queue.RelaySubject, queue.Batch("not a batch at all")); err != nil {
		t.Fatal(err)
	}
	for path, button := range map[string]string{"/nodes/" + samples.Report(t, "changed.yaml").Certname: "Erase this node", "/delivery": "Replay all"} {
		testenv.Eventually(t, "an administrator can "+button, func() bool { return strings.Contains(page("root", path), button) })
		if got := page("ann", path); strings.Contains(got, button) || !strings.Contains(got, why) {
			t.Errorf("a reader's %s has the button, or does not say why not", path)
		}
	}

	people, _ := os.ReadFile(s.Config.Access.Htpasswd)
	_ = os.WriteFile(s.Config.Access.Htpasswd, append(people, "eve:$apr1$hunter2\n"...), 0o600)
	testenv.Eventually(t, "an administrator sees the bad line", func() bool { return strings.Contains(page("root", "/nodes"), "htpasswd:3: &#34;eve&#34; is shut out") })
	if strings.Contains(page("ann", "/nodes"), "htpasswd") || strings.Contains(page("root", "/nodes"), "hunter2") {
		t.Error("a reader sees the bad line, or an administrator its hash")
	}
}

func checkHosts(t *testing.T, site string) {
	for host, want := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "192.0.2.1": 200, "Alias.example.test.": 200, "runtrail.example.test": 200,
		"rebound.example.test": 421, "localhost.example.test": 421,
	} {
		if got := testenv.Do(t, http.MethodGet, site+"/api/v1/schema", "", "X-User: ann", "Host: "+host); got.Status != want {
			t.Errorf("%s: %.200v", host, got)
		}
	}
	// No browser holds these credentials, and Puppet Server would not send the report again.
	if got := testenv.Do(t, http.MethodPost, site+"/reports", "", basic("puppet", "puppet-secret"), "Host: other.example.test"); got.Status != http.StatusBadRequest {
		t.Errorf("a report: %v", got)
	}
}

// visitAnotherSite has no credentials to get past: the server is open to this browser.
func visitAnotherSite(t *testing.T, s *testenv.Runtrail) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><main><a href="%[1]s/sql?q=SELECT+6*7">link</a>
			<form method="post" action="%[1]s/retire"><input name="certname" value="%[2]s"><button name="retired" value="true">go</button></form>
			<img src="%[1]s/static/icon.svg"></main>`, s.URL, churnedNode)
	}))
	defer other.Close()
	b := newTolerantBrowser(t)
	elsewhere := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)

	b.open(elsewhere)
	b.holds(`document.querySelector("img").naturalWidth === 0`)
	b.follow("button")
	b.sees("body", "a page of another site")
	s.Expect(t, "SELECT count() FROM node_health WHERE retired_by_hand", "0")

	b.open(elsewhere)
	b.follow("a")
	b.sees("main", "has not been run yet")
	b.holds(`!document.querySelector("#result")`)
	b.follow("#query .primary")
	b.sees("#result", "42")
	b.holds(`document.head.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), !window.ran`)

	for _, header := range []string{"Sec-Fetch-Site: same-site", "Origin: " + elsewhere} {
		if got := testenv.Do(t, http.MethodPost, s.URL+"/reports", "", header); got.Status != http.StatusForbidden {
			t.Errorf("with %s: %v", header, got)
		}
	}
	if got := testenv.Do(t, http.MethodGet, s.URL+"/api/v1/runs?text="+url.QueryEscape("a guess"), "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: empty"); got.Status != http.StatusForbidden {
		t.Errorf("a search by another site's script: %.200v", got)
	}
}
