package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/testenv"
)

// listed is a row of any list.
type listed struct {
	Certname  string `json:"certname"`
	RunID     string `json:"run_id"`
	ProblemID string `json:"problem_id"`
}

// list follows a list to its end.
func list(t *testing.T, address string) (rows []listed) {
	t.Helper()
	for after := ""; ; {
		page := testenv.GetJSON[struct {
			Nodes, Runs, Problems []listed
			Next                  string
		}](t, address+"&after="+url.QueryEscape(after))
		rows = slices.Concat(rows, page.Nodes, page.Runs, page.Problems)
		if after = page.Next; after == "" {
			return rows
		}
	}
}

func TestTheAPI(t *testing.T) {
	s := startWithSamples(t)
	t.Run("answers fit the OpenAPI file", func(t *testing.T) { checkContract(t, s) })
	t.Run("filters pick", func(t *testing.T) { checkFilters(t, s) })
	t.Run("problems are found and worded", func(t *testing.T) { checkProblems(t, s) })
	t.Run("pages add up to the whole list", func(t *testing.T) { checkPaging(t, s) })
	t.Run("nodes sort", func(t *testing.T) { checkSorts(t, s) })
	t.Run("a mistake is named", func(t *testing.T) { checkMistakes(t, s) })
	t.Run("numbers and SQL buttons lead to what they show", func(t *testing.T) { checkLinks(t, s) })
}

func checkFilters(t *testing.T, s *testenv.Runtrail) {
	picks := func(address, want string) {
		t.Helper()
		var names []string
		for _, row := range list(t, s.URL+"/api/v1"+address) {
			names = append(names, strings.TrimSuffix(row.Certname, ".example.test"))
		}
		if slices.Sort(names); strings.Join(names, " ") != want {
			t.Errorf("%s has %v, want %s", address, names, want)
		}
	}
	picks("/runs?status=failed&cause=environment", "spin01 strict01")
	picks("/runs?finding=flapping", "spin01")
	picks("/runs?fallback=server_failover", "ha01")
	picks("/runs?impact=churn", "app02 older01")
	picks("/runs?environment=green", "spin01")
	picks("/runs?text=FORBIDDEN+request&nodes=a*,older0?.example.test", "app02 older01")
	picks("/runs?text="+url.QueryEscape("CAFÉ 日本"), awkwardName)
	picks("/runs?text="+url.QueryEscape(`%' OR 1 --\`), "")
	picks("/runs?resource=exec[&status=failed", "worker01")
	picks("/runs?label=role%3Dpay*&until=2026-12-25T18:27:43+01:00&since=2026-12-25T17:23:54Z", "compiler01")
	picks("/runs?eventful=true&nodes=solo01,older01,web01,quiet*", "older01 quiet01 web01")
	picks("/nodes?search=PAY+app", "app02")
	picks("/nodes?health=degraded&environment=r1", "app02 older01 quiet01")
	picks("/nodes?status=failed&label=role%3D*", "compiler01")
	picks("/nodes?nodes=app_2*", "")
}

func checkProblems(t *testing.T, s *testenv.Runtrail) {
	finds := func(search, title, words string) {
		t.Helper()
		problems := testenv.GetJSON[struct {
			Problems []struct {
				Title, Remedy string
				Example       string `json:"example_message"`
			}
		}](t, s.URL+"/api/v1/findings?range=all&search="+url.QueryEscape(search)).Problems
		if len(problems) == 0 || problems[0].Title != title || !strings.Contains(problems[0].Remedy+problems[0].Example, words) {
			t.Errorf("%q finds %q", search, problems)
		}
	}
	finds("REFUSES the node", "The server refuses the node request", "auth.conf")
	finds("command_failed", "A command fails", "site.pp:3")
	finds("returned 3", "A command fails", "returned 3")
	finds("stabilize", "The server keeps naming another environment", "one answer")
	finds("strict_env", "The agent refuses the server's environment", "puppet.conf")

	if _, _, page := fetch(t, http.MethodGet, s.URL+"/nodes/worker01.example.test", ""); !strings.Contains(string(page), "Exec[migrate-schema]") {
		t.Errorf("a failed node's page lacks its error:\n%s", page)
	}
}

func checkPaging(t *testing.T, s *testenv.Runtrail) {
	for _, address := range []string{
		"/runs?", "/findings?range=all&", "/change-window?since=2026-12-25&", "/nodes?", "/nodes?sort=last_fresh_catalog_at&order=desc&",
	} {
		whole, paged := list(t, s.URL+"/api/v1"+address+"limit=1000"), list(t, s.URL+"/api/v1"+address+"limit=10")
		if diff := cmp.Diff(whole, paged); diff != "" || len(whole) <= 10 {
			t.Errorf("%s has %d rows (-whole +paged):\n%s", address, len(whole), diff)
		}
	}
}

func checkSorts(t *testing.T, s *testenv.Runtrail) {
	for sort, first := range map[string]string{
		"status": "compiler01", "last_run_at&order=desc": "older01", "environment": "spin01", "failures_in_a_row&order=desc": "compiler01",
	} {
		if rows := list(t, s.URL+"/api/v1/nodes?sort="+sort); rows[0].Certname != first+".example.test" {
			t.Errorf("by %s, the first is %s, want %s", sort, rows[0].Certname, first)
		}
	}
}

func checkMistakes(t *testing.T, s *testenv.Runtrail) {
	answers := func(address string, wantStatus int, want string) {
		t.Helper()
		for _, prefix := range []string{"", "/api/v1"} {
			if status, _, body := fetch(t, http.MethodGet, s.URL+prefix+address, ""); status != wantStatus || !strings.Contains(string(body), want) {
				t.Errorf("%s answered %d, without %q:\n%s", prefix+address, status, want, body)
			}
		}
	}
	answers("/nodes/nobody", http.StatusNotFound, "No runs of nobody")
	answers("/runs/x", http.StatusNotFound, "not a run id")
	answers("/runs/20260102T030405Z-00000000-a", http.StatusNotFound, "is not stored")
	for parameters, name := range map[string]string{
		"range=1x": "range", "range=1h&since=2026-01-01": "range", "since=yesterday": "since", "since=9999-01-01": "since",
		"since=2026-01-02&until=2026-01-01": "until", "limit=0": "limit", "after=x": "after", "label=role": "label",
		"status=failed&status=changed": "status", "finding=nonsense": "finding", "problem=12": "problem", "colour=red": "colour",
	} {
		for _, address := range []string{"/runs?" + parameters, "/nodes?" + parameters} {
			api, page := testenv.Do(t, http.MethodGet, s.URL+"/api/v1"+address, ""), testenv.Do(t, http.MethodGet, s.URL+address, "")
			isShown := regexp.MustCompile(`(?s)name="` + name + `"[^>]*>(?:<option.*?</select>)?<small class="slip"|<code>` + name + `</code> is wrong`).MatchString(page.Body)
			if api.Status != http.StatusBadRequest || page.Status != api.Status || !strings.Contains(api.Body, "parameter "+name+":") || !isShown {
				t.Errorf("%s answered %d and %d:\n%s\n%s", address, api.Status, page.Status, api.Body, page.Body)
			}
		}
	}
}

var (
	countLink = regexp.MustCompile(`<a href="(/(?:runs|nodes)\?[^"]*)"[^>]*>(?:<svg.*?</svg>[a-z ]+<b>)?(\d+)(?: (?:runs?|nodes?|with an impact))?<`)
	sqlLink   = regexp.MustCompile(`<a class="sql" href="([^"]*)"`)
)

func checkLinks(t *testing.T, s *testenv.Runtrail) {
	seen := map[string]bool{}
	links := func(pattern *regexp.Regexp, page []byte) [][]string {
		return slices.DeleteFunc(pattern.FindAllStringSubmatch(string(page), -1), func(link []string) bool {
			defer func() { seen[link[0]] = true }()
			return seen[link[0]]
		})
	}
	for _, path := range []string{
		"/?range=all", "/findings?range=all&limit=3", "/nodes?search=app", "/nodes/" + churnedNode + "?range=all",
		"/runs?text=403", "/runs/" + churnedRun, "/change-window?since=2026-12-25&nodes=app*", "/deploys?range=all", "/changes?range=all&by=class",
	} {
		_, _, page := fetch(t, http.MethodGet, s.URL+path, "")
		for _, link := range links(countLink, page) {
			if rows := list(t, s.URL+"/api/v1"+html.UnescapeString(link[1])); fmt.Sprint(len(rows)) != link[2] {
				t.Errorf("%s shows %s for %s, which has %d", path, link[2], link[1], len(rows))
			}
		}
		for _, link := range links(sqlLink, page) {
			if _, _, console := fetch(t, http.MethodGet, s.URL+html.UnescapeString(link[1]), ""); !strings.Contains(string(console), "<td") {
				t.Errorf("%s has a query that gives no rows: %s", path, link[1])
			}
		}
	}
	if len(seen) < 40 {
		t.Errorf("only %d links were found", len(seen))
	}
}
