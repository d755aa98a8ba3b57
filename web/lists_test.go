package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// anyList is a page of runs, nodes or problems.
type anyList struct {
	Runs, Nodes []struct{ Certname string }
	Problems    []struct{ Cause string }
	Next        string
}

func (l anyList) names() (names []string) {
	for _, row := range slices.Concat(l.Runs, l.Nodes) {
		names = append(names, strings.TrimSuffix(row.Certname, ".example.com"))
	}
	for _, problem := range l.Problems {
		names = append(names, problem.Cause)
	}
	return names
}

func runOf(certname string, age time.Duration, change func(*fleetsim.Conditions)) *run.Run {
	conditions := testenv.Healthy
	if change != nil {
		change(&conditions)
	}
	return fleetsim.NewAgent(certname, "7.9.0").Run(time.Now().Add(-age), conditions)
}

func TestListsAndPagesTellWhatIsSo(t *testing.T) {
	s := testenv.Start(t)
	dry := runOf("dry", 3*time.Minute, func(c *fleetsim.Conditions) { c.Noop, c.Changes = true, []string{"File[/etc/motd]"} })
	for _, source := range []string{"/Stage[main]/Ntp/Service[ntp]", "Class[Ntp]"} {
		dry.Logs = append(dry.Logs, run.Log{Level: "notice", Source: source, Message: "Would have triggered 'refresh' from 1 event"})
	}
	failed := runOf("web01.example.com", time.Minute, func(c *fleetsim.Conditions) { c.Assigned, c.Failures = pinned, []string{"Package[libssl3]"} })
	future := runOf("future", -70*365*24*time.Hour, func(c *fleetsim.Conditions) { c.NodeError = testenv.Denied.NodeError })
	before, after := runOf("paused", 16*time.Hour, nil), runOf("paused", 2*time.Minute, nil)
	before.ConfigurationVersion, after.ConfigurationVersion = "1798219715", "release-2.4.0"
	records := append(queue.RunRecords([]*run.Run{dry, failed, future, before, after}),
		queue.Record{Labels: &run.Labels{Certname: failed.Certname, CollectedAt: time.Now(), Values: map[string]string{"role": "web", "site": "ams west"}}},
		queue.Record{Heartbeat: &run.Heartbeat{Certname: "off", SentAt: time.Now(), EverySeconds: 300, Disabled: true}})
	for hours := range 3 {
		records = append(records, queue.Record{Run: runOf("off", time.Duration(17+hours)*time.Hour, nil)})
	}
	s.StoreRecords(t, records...)

	l := listedFleet{s, dry, failed, after}
	t.Run("filters as people type them", l.filtersAsTyped)
	t.Run("a slip keeps the form", l.slipsKeepTheForm)
	t.Run("runs and nodes", l.runsAndNodes)
	t.Run("a run from the future gives way", l.futureRunGivesWay)
	t.Run("nodes that report while they are paged", l.pagingWhileNodesReport)
	t.Run("a denied request that breaks the compile", l.deniedAndBroken)
	t.Run("refused reports", l.refusedReports)
}

type listedFleet struct {
	*testenv.Runtrail
	dry, failed, after *run.Run
}

// shows takes a text after "not " as one that the page must lack.
func (s listedFleet) shows(t *testing.T, path string, status int, texts ...string) {
	t.Helper()
	answer := testenv.Do(t, http.MethodGet, s.URL+path, "")
	for _, text := range texts {
		if lacking, isLack := strings.CutPrefix(text, "not "); answer.Status != status || strings.Contains(answer.Body, lacking) == isLack {
			t.Errorf("%.200s answered %d, want %d with %q:\n%.9000s", path, answer.Status, status, text, answer.Body)
		}
	}
}

func (s listedFleet) filtersAsTyped(t *testing.T) {
	for filter, want := range map[string]string{
		"runs?text=Package[libssl3]/ensure: change from":            "web01",
		"runs?text=Error: /Stage[main]/Profile::Base/Package[lib":   "web01",
		"runs?text=change from: Package[libssl3]":                   "",
		"runs?label=role=&range=1h":                                 "future paused dry",
		"runs?label=role=web site=ams west":                         "web01",
		"runs?label=Role=WEB,site=ams*":                             "web01",
		`runs?label=site="ams west"&puppet_version=7.9`:             "web01",
		"runs?resource=Package['libssl*']":                          "web01",
		"runs?resource=/Stage[main]/Profile::Base/Package[libssl3]": "web01",
		"nodes?label=role=db,web":                                   "web01",
		"runs?environment=PAY*&nodes=WEB01.example.com":             "web01",
		"runs?environment=Production&compiler=compiler01&noop=true": "dry",
		"nodes?environment=staging, Pay":                            "web01",
		"nodes?search=dry web01&sort=certname":                      "dry web01",
		"nodes?search=web ams":                                      "web01",
		"nodes?noop=pending":                                        "dry",
		"change-window?environment=pay*&nodes=Web01":                "web01",
		"findings?search=agent is disabled":                         "silent",
		"findings?finding=fallback":                                 "forbidden",
	} {
		path, params, _ := strings.Cut(filter, "?")
		values, _ := url.ParseQuery(params)
		if path == "change-window" {
			values.Set("until", time.Now().UTC().Format(time.RFC3339))
		}
		if got := strings.Join(testenv.GetJSON[anyList](t, s.URL+"/api/v1/"+path+"?"+values.Encode()).names(), " "); got != want {
			t.Errorf("%s lists %q, want %q", filter, got, want)
		}
	}
	s.shows(t, "/nodes/WEB01.example.com", http.StatusOK, "<h1>web01.example.com")
}

func (s listedFleet) slipsKeepTheForm(t *testing.T) {
	for path, want := range map[string][]string{
		"/change-window?since=2026-12-25T10:00&until=2026-12-25T09:00": {`value="2026-12-25T09:00:00"><small class="slip" role="alert">The end must be after`},
		"/runs?label=role&text=kept":                                   {`value="role" placeholder="role=web"><small class="slip"`, `value="kept"`},
		"/change-window?commit=main":                                   {`value="main" placeholder="any"><small class="slip"`},
		"/runs?commit=main":                                            {`name="compiler"`, `name="puppet_version"`, "no branch or tag"},
		"/?since=2026-12-25T10:00&until=2026-12-25T09:00":              {"<details open>", "The end must be after"},
		"/nodes?label=role!=web":                                       {"is not a name and a value"},
		"/nodes?colour=red":                                            {`name="search"`, "<code>colour</code>"},
		"/sql?q=SELECT" + strings.Repeat("+", 70_000) + "42":           {"  42</textarea>", "over the limit of 64 KiB"},
	} {
		s.shows(t, path, http.StatusBadRequest, append(want, "not Bad Request")...)
	}
	s.shows(t, "/sql?q=SELECT+*+FROM+findings", http.StatusOK, "The view findings needs since and until")
	s.shows(t, "/sql?format=csv&q=SELECT+toDecimal64(-1.5,+1)+AS+d", http.StatusOK, "d\n-1.5\n")
}

func (s listedFleet) runsAndNodes(t *testing.T) {
	for _, path := range []string{"/nodes", "/nodes/dry", "/runs", "/runs/" + s.dry.ID().String()} {
		s.shows(t, path, http.StatusOK, "no-op, 2 pending")
	}
	s.shows(t, "/runs/"+s.after.ID().String(), http.StatusOK, "1798219715", "not as they were")
	if _, lead, _ := strings.Cut(testenv.Get(t, s.URL+"/runs/"+s.failed.ID().String()), "<pre>"); !strings.HasPrefix(lead, "<b>Package[libssl3]</b>") {
		t.Errorf("a failed run does not lead with its resource:\n%s", lead)
	}
	if stays := testenv.GetJSON[struct{ Environments []struct{} }](t, s.URL+"/api/v1/nodes/paused").Environments; len(stays) != 2 {
		t.Errorf("a pause of 15 hours is drawn in %d stays", len(stays))
	}
	s.shows(t, "/change-window?commit=abcdef1&nodes=dry,db*&environment=pay", http.StatusOK,
		"No stored run has the commit", "no run of <span class=\"break\">db*<", "dry</a>, because it does not fit the environment")
}

func (s listedFleet) futureRunGivesWay(t *testing.T) {
	s.WaitFor(t, "SELECT max(received_at) < now() - 1 FROM runs", "1")
	s.Store(t, runOf("newest", 0, nil))
	var names []string
	for next := ""; len(names) == 0 || next != ""; {
		page := testenv.GetJSON[anyList](t, s.URL+"/api/v1/runs?limit=2&after="+next)
		names, next = append(names, page.names()...), page.Next
	}
	if got := strings.Join(names, " "); got != "newest future web01 paused dry paused off off off" {
		t.Errorf("the runs are listed as %s", got)
	}
}

func (s listedFleet) pagingWhileNodesReport(t *testing.T) {
	var fleet []*run.Run
	for i := range 9 {
		fleet = append(fleet, runOf(fmt.Sprint("paged", i), time.Duration(50-i)*time.Minute, nil))
	}
	s.Store(t, fleet...)
	const path = "/api/v1/nodes?nodes=paged*&sort=last_run_at&limit=4&after="
	page := testenv.GetJSON[anyList](t, s.URL+path)
	s.Store(t, runOf("paged0", time.Minute, nil), runOf("paged5", time.Minute, nil))
	names := page.names()
	for page.Next != "" {
		page = testenv.GetJSON[anyList](t, s.URL+path+page.Next)
		names = append(names, page.names()...)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(fleet) || len(names) != len(fleet) {
		t.Errorf("the pages have %v", names)
	}
}

func (s listedFleet) deniedAndBroken(t *testing.T) {
	agent, conditions := fleetsim.NewAgent("stranded", "7.9.0"), testenv.Healthy
	conditions.Assigned, conditions.NodeError = pinned, testenv.Denied.NodeError
	first := agent.Run(time.Now().Add(-time.Hour), conditions)
	conditions.CatalogError = "Error 500 on SERVER: Server Error: Evaluation Error: Fact role does not exist!"
	s.Store(t, first, agent.Run(time.Now().Add(-30*time.Minute), conditions), agent.Run(time.Now().Add(-time.Minute), conditions))
	s.shows(t, "/findings?search=fact+role", http.StatusOK, "Forbidden", "Then the catalog fails: <code>Fact role does not exist!")
	_, errors, _ := strings.Cut(testenv.Get(t, s.URL+"/nodes/stranded"), `id="errors"`)
	if link := listLink.FindStringSubmatch(errors[strings.Index(errors, `<td class="n">`)+1:]); link[3] != "2 runs" {
		t.Errorf("the node's page has the error in %s", link[3])
	} else {
		s.shows(t, html.UnescapeString(link[1]), http.StatusOK, "<h2>2 runs")
	}
}

func (s listedFleet) refusedReports(t *testing.T) {
	for range 5 {
		testenv.Do(t, http.MethodPost, s.URL+"/reports", "not a report")
	}
	s.WaitFor(t, "SELECT sender, status, reports FROM refused_reports", "127.0.0.1 400 5")
	s.shows(t, "/delivery", http.StatusOK, "Not everything has been stored", "5 reports", "cannot read the request")
	s.shows(t, "/", http.StatusOK, "5 reports</a> were refused")
}
