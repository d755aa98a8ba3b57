package alert_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

// steady returns the runs of one node from so long ago until another time.
func steady(certname string, from, until, every time.Duration, conditions fleetsim.Conditions) (runs []*run.Run) {
	agent := fleetsim.NewAgent(certname, "7.9.0")
	for age := from; age >= until; age -= every {
		runs = append(runs, agent.Run(time.Now().Add(-age), conditions))
	}
	return runs
}

func withAcceptedFile(t *testing.T) func(*server.Config) {
	file := filepath.Join(t.TempDir(), "accepted.yaml")
	write(t, file, "accepted: []")
	return func(c *server.Config) { c.AcceptedFile = file }
}

func inactive(r alert.RuleStatus) bool { return r.State == alert.Inactive }

func (w *watched) listed(t *testing.T, link string) int {
	t.Helper()
	list := testenv.GetJSON[struct {
		Total  int
		Totals struct{ Runs int }
	}](t, w.URL+"/api/v1"+link)
	return list.Total + list.Totals.Runs
}

func TestAnAlertWaitsForItsNodesAndKeepsWhatItCounted(t *testing.T) {
	const rules = "rules: [{name: High, signal: fallback_rate, window: 1h, above: 40%, by: environment}]"
	w := watch(t, rules, withAcceptedFile(t))
	w.Publish(t, slices.Concat(testenv.FirstRuns("mail", 3, time.Now().Add(-3*time.Minute), testenv.Denied), testenv.FirstRuns("web", 1, justNow(), testenv.Healthy))...)
	link := w.await(t, "High", firing).Alerts[0].Link

	w.Publish(t, steady("busy", 10*time.Minute, time.Minute, 15*time.Second, testenv.Healthy)...)
	held := w.await(t, "High", func(r alert.RuleStatus) bool { return r.State != alert.Firing || r.Alerts[0].Note != "" })
	if !firing(held) || !strings.Contains(held.Alerts[0].Note, "3 nodes, to see that it is over: mail01, mail02 and mail03") {
		t.Fatalf("once a healthy node has run often, the rule is %+v", held)
	}

	// One is retired, one runs well in another environment, and the last is accepted.
	moved := testenv.Healthy
	moved.Configured = pay
	w.Publish(t, steady("mail02", time.Minute, time.Minute, time.Minute, moved)...)
	if err := w.Retire(t.Context(), "mail01", true); err != nil {
		t.Fatal(err)
	}
	w.await(t, "High", func(r alert.RuleStatus) bool {
		return firing(r) && strings.Contains(r.Alerts[0].Note, "1 node, to see that it is over: mail03")
	})
	write(t, w.Config.AcceptedFile, "accepted: [{match: {certname: mail03}, reason: On purpose., expires: 2099-01-01}]")
	over := w.await(t, "High", func(r alert.RuleStatus) bool {
		return slices.ContainsFunc(r.History, func(a alert.Alert) bool { return a.Link == link })
	})
	if note := over.History[0].Note; !strings.HasSuffix(note, "3 nodes: 1 retired or short-lived, 1 with the finding accepted, 1 no longer in its group.") {
		t.Errorf("it resolved with the note %q", note)
	}

	write(t, w.Config.Alerts.File, "rules: [{name: Renamed, signal: failure_rate, above: 50%}]")
	w.await(t, "Renamed", inactive)
	if page := testenv.Get(t, w.URL+link); w.listed(t, link) != 3 || w.listed(t, link+"&readings=worst") != 3 || !strings.Contains(page, "3 of 4 runs fell back") {
		t.Errorf("afterwards its link has %d runs:\n%s", w.listed(t, link), page)
	}
	if page := testenv.Get(t, w.URL+"/alerts"); !strings.Contains(page, "It fired on fallback_rate over 1h above 40%") {
		t.Errorf("the history has lost the alert:\n%s", page)
	}
}

func TestAnAlertWaitsToSeeItsNodesWell(t *testing.T) {
	w := watch(t, `rules:
  - {name: Fallbacks, signal: fallback_rate, window: 1h, above: 15%, by: environment}
  - {name: Failures, signal: failure_rate, window: 1h, above: 15%, match: {environment: skipped}}`, withAcceptedFile(t))
	write(t, w.Config.AcceptedFile, "accepted: [{match: {kind: silent}, reason: They are laptops., expires: 2099-01-01}]")
	type change = func(*fleetsim.Conditions)
	broken := func(c *fleetsim.Conditions) {
		c.CatalogError = "Error 500 on SERVER: Server Error: Syntax error at '}'"
	}
	// Each node has an environment of its name, and its trouble and then this run.
	stories := map[string][2]change{
		"asleep":  {broken, nil},
		"frozen":  {broken, func(c *fleetsim.Conditions) { c.UseCachedCatalog = true }},
		"healed":  {broken, func(*fleetsim.Conditions) {}},
		"moved":   {broken, func(c *fleetsim.Conditions) { c.Configured = pay }},
		"skipped": {func(c *fleetsim.Conditions) { c.Failures = []string{"Package[ntp]"} }, func(c *fleetsim.Conditions) { c.Skipped = c.Resources - 1 }},
	}
	var troubles, sequels []*run.Run
	for name, story := range stories {
		agent, usual := fleetsim.NewAgent(name, "7.9.0"), testenv.Healthy
		usual.Configured = fleetsim.NewEnvironment(name)
		with := func(change change) fleetsim.Conditions { c := usual; change(&c); return c }
		troubles = append(troubles, agent.Run(time.Now().Add(-40*time.Minute), usual), agent.Run(time.Now().Add(-10*time.Minute), with(story[0])))
		if story[1] != nil {
			sequels = append(sequels, agent.Run(time.Now().Add(-5*time.Minute), with(story[1])))
		}
		sequels = append(sequels, steady("busy-"+name, 9*time.Minute, time.Minute, time.Minute, usual)...)
	}
	w.Store(t, troubles...)
	w.await(t, "Fallbacks", func(r alert.RuleStatus) bool { return firing(r) && len(r.Alerts) == 4 })
	w.await(t, "Failures", firing)

	w.Store(t, sequels...)
	judged := time.Now()
	evaluated := func(r alert.RuleStatus) bool { return r.EvaluatedAt.After(judged) }
	var left []string
	for _, a := range slices.Concat(w.await(t, "Fallbacks", evaluated).Alerts, w.await(t, "Failures", evaluated).Alerts) {
		left = append(left, a.Labels["alertname"]+" "+a.Labels["environment"]+": "+a.Note)
	}
	want := []string{
		"Failures : It is not over for 1 of 2 nodes, which have not run well since.",
		"Fallbacks asleep: It waits for the next run of 1 node, to see that it is over: asleep. Retire any that are gone for good.",
		"Fallbacks frozen: It is not over for 1 of 2 nodes, which have not run well since.",
	}
	if slices.Sort(left); !slices.Equal(left, want) {
		t.Errorf("what is left is %q", left)
	}
}

func TestRunsAreMissingOnlyFromNodesThatAreExpected(t *testing.T) {
	w := watch(t, "rules: [{name: Missing, signal: runs_received, window: 1h, below: 50%}]", withAcceptedFile(t))
	var archive []*run.Run
	for _, certname := range []string{"a", "b", "c", "d", "e", "f"} {
		archive = append(archive, steady(certname, 5*time.Hour, 3*time.Hour, 30*time.Minute, testenv.Healthy)...)
	}
	w.Store(t, archive...)
	w.await(t, "Missing", inactive)
	w.await(t, "IngestStalled", inactive)
	if page := testenv.Get(t, w.URL); !strings.Contains(page, "runs were imported") {
		t.Errorf("the overview of an archive is:\n%s", page)
	}

	// This one sends far more than all of them should, and must not make up for them.
	w.Publish(t, steady("busy", 65*time.Minute, time.Minute, 30*time.Second, testenv.Healthy)...)
	w.WaitFor(t, "SELECT count() FROM nodes", "7")
	link := w.await(t, "Missing", firing).Alerts[0].Link
	if page := testenv.Get(t, w.URL+"/delivery"); !strings.Contains(page, "Runs are missing") {
		t.Errorf("the page Delivery is:\n%s", page)
	}

	write(t, w.Config.AcceptedFile, "accepted: [{match: {kind: silent}, reason: They are off., expires: 2099-01-01}]")
	if over := w.await(t, "Missing", inactive); !strings.Contains(over.History[0].Note, "6 with the finding accepted") || w.listed(t, link) < 6 {
		t.Errorf("it resolved as %+v, and lists %d nodes", over.History, w.listed(t, link))
	}
}

func TestTheWebhookHearsOfWhatIsLeftOutAndNothingFiresWithTheRulesOff(t *testing.T) {
	w := watch(t, "rules: [{name: Many, above: 0, sql: 'SELECT toString(number) AS n, 1 AS value FROM numbers(507)'}]")
	if told, _ := w.hook.heard(t, "Many", "firing"); len(told.Alerts) != 500 || told.TruncatedAlerts != 7 {
		t.Errorf("it heard of %d alerts, and of %d that are left out", len(told.Alerts), told.TruncatedAlerts)
	}
	w.Config.Alerts.Interval = 0
	w.Runtrail = w.Restart(t)
	if page := testenv.Get(t, w.URL+"/alerts"); strings.Contains(strings.ToLower(page), "firing") {
		t.Errorf("with the rules off, the page is:\n%.3000s", page)
	}
}
