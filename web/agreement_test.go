package web_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

const agreementRules = `rules:
  - {name: Fallbacks, signal: fallback_rate, window: 3h, above: 0, by: [environment], labels: {severity: page}}
  - {name: Failures, signal: failure_rate, window: 3h, above: 0, labels: {severity: page}}
  - {name: Findings, signal: nodes_with_finding, above: 0, match: {finding: [flapping, silent]}, labels: {severity: page}}
  - {name: Missing, signal: runs_received, window: 1h, below: 99%, labels: {severity: page}}
`

// TestPagesAlertsAndSQLAgree tries one fleet. AGREEMENT_SEEDS=20 tries twenty.
func TestPagesAlertsAndSQLAgree(t *testing.T) {
	seeds, _ := strconv.ParseUint(os.Getenv("AGREEMENT_SEEDS"), 10, 64)
	for seed := range max(1, seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			fleet, rules := newRandomFleet(rand.New(rand.NewPCG(seed, 16))), filepath.Join(t.TempDir(), "rules.yaml")
			save(t, rules, "rules: []")
			s := testenv.Start(t, func(c *server.Config) {
				c.Policy, c.Alerts = fleet.policy, alert.Settings{File: rules, Interval: time.Hour}
			})
			fleet.send(t, s)
			save(t, rules, agreementRules)
			testenv.Eventually(t, "the rules have run", func() bool {
				first := testenv.GetJSON[alert.Status](t, s.URL+"/api/v1/alerts").Rules[0]
				return first.Name == "Fallbacks" && first.EvaluatedAt != nil
			})

			c := &comparer{T: t, s: s, lengths: map[string]int{}}
			past := "since=" + time.Now().Add(-4*time.Hour).UTC().Format(time.RFC3339) + "&until=" + time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)
			for _, path := range []string{
				"/", "/?range=all", "/?" + past, "/findings", "/nodes", "/change-window?commit=bbbbbb2&" + past, "/delivery",
				"/nodes/" + fleet.wrongClock, "/nodes/" + fleet.previewer,
			} {
				c.checkLinks(path)
			}
			if len(c.lengths) < 40 {
				t.Errorf("only %d lists were compared", len(c.lengths))
			}
			c.checkTotals()
			c.checkAlerts()
		})
	}
}

func save(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

type comparer struct {
	*testing.T
	s *testenv.Runtrail
	// lengths has those of the lists, by their addresses.
	lengths map[string]int
}

var (
	listLink = regexp.MustCompile(`(?s)<a (?:class="\w+" )?href="(/(?:runs|nodes|findings|change-window)(?:\?[^"]*)?)"([^>]*)>(.*?)</a>`)
	// countsInLinks are the ways in which a link's attributes and content state a count.
	countsInLinks = []*regexp.Regexp{
		regexp.MustCompile(`>([\d,]+)(?:$|<span| (?:nodes?|runs?|with an impact|(?:active |accepted )?problems?)$)`),
		regexp.MustCompile(`title="([\d,]+) of its`),
		regexp.MustCompile(`<b>([\d,]+)</b>$`),
	}
	countInBar = regexp.MustCompile(`<title>[^\n]*\n(?:[^\n]* fell back: |[^\n]* lost in )?([\d,]+) (?:of|runs?\b)`)
	listSQL    = regexp.MustCompile(`(?s)id="list".*?class="sql" href="/sql\?q=([^"]*)"`)
)

// checkLinks takes only every eighth bar of a chart, to stay quick.
func (c *comparer) checkLinks(path string) {
	for i, link := range listLink.FindAllStringSubmatch(testenv.Get(c, c.s.URL+path), -1) {
		address, rest, ways := html.UnescapeString(link[1]), link[2]+">"+link[3], countsInLinks
		if isBar := strings.Contains(rest, "<title>"); isBar && i%8 > 0 || strings.Contains(address, "label=") { // A label's number is its value.
			continue
		} else if isBar {
			ways = []*regexp.Regexp{countInBar}
		}
		for _, way := range ways {
			if stated := way.FindStringSubmatch(rest); stated != nil {
				if want := c.length(address); strings.ReplaceAll(stated[1], ",", "") != strconv.Itoa(want) {
					c.Errorf("%s says %s for %s, which lists %d", path, stated[1], address, want)
				}
				break
			}
		}
	}
}

// length counts the rows of a list, and holds its heading and its SQL against that.
func (c *comparer) length(address string) int {
	if length, known := c.lengths[address]; known {
		return length
	}
	target, _ := url.Parse(address)
	params := target.Query()
	params.Set("limit", "1000")
	page := testenv.Get(c, c.s.URL+target.Path+"?"+params.Encode())
	length := strings.Count(page, `<td class="first`)
	if target.Path == "/findings" {
		length = strings.Count(page, `<article class="card problem`)
	} else if heading := regexp.MustCompile(`<h2>([\d,]+) (?:run|node)`).FindStringSubmatch(page); heading != nil && heading[1] != strconv.Itoa(length) {
		c.Errorf("%s says %s, and lists %d", address, heading[1], length)
	}
	button := listSQL.FindStringSubmatch(page)
	if button == nil {
		c.Fatalf("%s is no list:\n%s", address, page)
	}
	sql, _ := url.QueryUnescape(html.UnescapeString(button[1]))
	if rows := c.s.Rows(c, sql); len(rows) != length {
		c.Errorf("%s lists %d, and its SQL has %d rows", address, length, len(rows))
	}
	c.lengths[address] = length
	return length
}

// checkTotals asks the views in other words than the pages do.
func (c *comparer) checkTotals() {
	totals := testenv.GetJSON[struct {
		Totals struct {
			Runs         int
			FallbackRuns int `json:"fallback_runs"`
			HarmfulRuns  int `json:"harmful_runs"`
			UnwellNodes  int `json:"unwell_nodes"`
		}
	}](c, c.s.URL+"/api/v1/overview?range=all").Totals
	c.s.Expect(c, `SELECT countIf(NOT preview), countIf(NOT preview AND notEmpty(fallbacks)),
			(SELECT uniqExact(run_id) FROM run_problems WHERE kind = 'fallback' AND impact != 'none'),
			(SELECT uniqExact(certname) FROM problem_nodes(since = '2000-01-01 00:00:00', until = '2100-01-01 00:00:00')
				WHERE state = 'active' AND certname IN (SELECT certname FROM node_health WHERE health != 'ok'))
		FROM runs`,
		fmt.Sprint(totals.Runs, totals.FallbackRuns, totals.HarmfulRuns, totals.UnwellNodes))
}

var countInSummary = regexp.MustCompile(`(\d+) (?:of \d+ runs?|nodes? with)`)

func (c *comparer) checkAlerts() {
	var firing []alert.RuleStatus
	for _, rule := range testenv.GetJSON[alert.Status](c, c.s.URL+"/api/v1/alerts").Rules {
		if rule.Error != "" {
			c.Errorf("%s fails: %s", rule.Name, rule.Error)
		}
		for _, a := range rule.Alerts {
			if counted := countInSummary.FindStringSubmatch(a.Annotations["summary"]); counted != nil && counted[1] != strconv.Itoa(c.length(a.Link)) {
				c.Errorf("%s says %q, and lists %d", rule.Name, a.Annotations["summary"], c.length(a.Link))
			}
		}
		if rule.State == alert.Firing {
			firing = append(firing, rule)
		}
	}
	if len(firing) == 0 {
		c.Fatal("no alert fires")
	}
	// Without the nodes that are unwell, only the alerts are left to say that something is wrong.
	for _, certname := range c.s.Rows(c, "SELECT certname FROM node_health WHERE health != 'ok'") {
		if err := c.s.Retire(c.Context(), certname, true); err != nil {
			c.Fatal(err)
		}
	}
	allWell := map[string]string{"/": "Nothing is wrong", "/alerts": "No alert is firing"}
	if slices.ContainsFunc(firing, func(rule alert.RuleStatus) bool { return rule.Name == "Missing" }) {
		allWell["/delivery"] = "Nothing is held up"
	}
	for path, words := range allWell {
		if page := testenv.Get(c, c.s.URL+path); strings.Contains(page, words) || !strings.Contains(page, firing[0].Name) {
			c.Errorf("while %s fires, %s is:\n%s", firing[0].Name, path, page)
		}
	}
}
