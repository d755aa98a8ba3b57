package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv"
)

// This file makes random fleets in which every kind of finding occurs.

var releasedKinds = []string{
	"changes_every_run", "cohort_failure", "empty_catalog", "empty_interpolation", "fact_error", "fallback", "first_run_failure",
	"flapping", "plugin_churn", "resource_collapse", "silent", "stale_catalog", "stale_code",
}

var (
	basePlugins = fleetsim.Module{Name: "base", Files: 2, Release: 1}
	blue        = fleetsim.NewEnvironment("blue", basePlugins, fleetsim.Module{Name: "nginx", Files: 3, Release: 1})
	green       = fleetsim.NewEnvironment("green", basePlugins, fleetsim.Module{Name: "haproxy", Files: 2, Release: 1})
)

const (
	forbidden    = "Error 403 on SERVER: Forbidden request: /puppet/v3/node/x (method :get). Please see the server logs for details."
	compileError = "Error 500 on SERVER: Server Error: Evaluation Error: Error while evaluating a Function Call, Could not find class ::profile::gone"
	missingKey   = "Error 500 on SERVER: Server Error: Function lookup() did not find a value for the name 'classes'"
)

// trouble changes the conditions of a node's nth run.
type trouble struct {
	name  string
	apply func(c *fleetsim.Conditions, n int)
}

var troubles = []trouble{
	{"denied", func(c *fleetsim.Conditions, _ int) { c.NodeError = forbidden }},
	{"churn", func(c *fleetsim.Conditions, _ int) { c.Assigned, c.NodeError = blue, forbidden }},
	{"flap", func(c *fleetsim.Conditions, n int) { c.Assigned = []*fleetsim.Environment{blue, green}[n%2] }},
	{"outage", func(c *fleetsim.Conditions, n int) {
		if c.Assigned = green; n%3 == 0 {
			c.NodeError, c.CatalogError = forbidden, forbidden
		}
	}},
	{"failover", func(c *fleetsim.Conditions, _ int) { c.FirstServerDown = true }},
	{"compile", func(c *fleetsim.Conditions, _ int) { c.CatalogError = compileError }},
	{"cached", func(c *fleetsim.Conditions, _ int) { c.UseCachedCatalog = true }},
	{"empty", func(c *fleetsim.Conditions, _ int) { c.Resources = 0 }},
	{"collapse", func(c *fleetsim.Conditions, _ int) { c.Resources = 10 }},
	{"fact", func(c *fleetsim.Conditions, _ int) {
		c.FactError = "Command /opt/puppetlabs/facter/facts.d/role.sh completed with the following stderr message: ROLE: parameter not set"
	}},
	{"apply", func(c *fleetsim.Conditions, _ int) { c.Masterless, c.UnsetVariable = true, "::site" }},
	{"restless", func(c *fleetsim.Conditions, _ int) { c.Changes = []string{"File[/etc/motd]", "Exec[prune-cache]"} }},
	{"noop", func(c *fleetsim.Conditions, _ int) { c.Noop, c.Changes = true, []string{"Service[sshd]"} }},
	{"failing", func(c *fleetsim.Conditions, _ int) { c.Failures = []string{"Service[nginx]"} }},
}

// spell is a trouble that lasts from one time until another.
type spell struct {
	trouble
	from, until time.Time
}

// nodePlan is what will happen to a node.
type nodePlan struct {
	name, role  string
	from, until time.Time
	spells      []spell
	// staleCompiler keeps it on the commit before the last deploy.
	staleCompiler bool
}

type deploy struct {
	at     time.Time
	commit string
}

// randomFleet is a history that depends only on its seed and on when it ends.
type randomFleet struct {
	random     *rand.Rand
	start, end time.Time
	deploys    []deploy
	agents     map[string]*fleetsim.Agent

	// runs are in the order of their starts.
	runs   []*run.Run
	labels []*run.Labels
}

// busyHours is how long before its end a fleet runs half-hourly. Earlier runs are sparse, so that many days take few of them.
const busyHours = 14

func newRandomFleet(t *testing.T, seed uint64, end time.Time) *randomFleet {
	t.Helper()
	days := []int{12, 2, 4}[seed%3] // The longest outlasts the rules that look back a week.
	f := &randomFleet{random: rand.New(rand.NewPCG(seed, 0)), start: end.AddDate(0, 0, -days), end: end, agents: map[string]*fleetsim.Agent{}}
	f.deploys = []deploy{{f.start, "3f9a1c07be2"}, {f.hoursAgo(12, 40), "b81d44e90ac"}}
	if f.random.IntN(2) == 0 {
		f.deploys = append(f.deploys, deploy{f.hoursAgo(8, 11), "3f9a1c07be2"}) // A rollback.
	}
	f.deploys = append(f.deploys, deploy{f.hoursAgo(3, 6), "e4c07d2a961"})
	for _, plan := range f.plans() {
		f.play(t, plan)
	}
	slices.SortStableFunc(f.runs, func(a, b *run.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	return f
}

func (f *randomFleet) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(f.random.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

func (f *randomFleet) hoursAgo(least, most int) time.Time {
	return f.end.Add(-f.between(time.Duration(least)*time.Hour, time.Duration(most)*time.Hour))
}

// plans gives each trouble a node of its own, so that its finding is sure to occur, and mixes them on others.
func (f *randomFleet) plans() (plans []nodePlan) {
	add := func(name, role string, spells ...spell) *nodePlan {
		plans = append(plans, nodePlan{name: name, role: role, from: f.start, until: f.end, spells: spells})
		return &plans[len(plans)-1]
	}
	for _, trouble := range troubles {
		from := f.hoursAgo(4, 10)
		add(trouble.name+"01", "app", spell{trouble, from, from.Add(f.between(3*time.Hour, 12*time.Hour))})
	}
	for i := range 6 {
		plan := add(fmt.Sprintf("mixed%02d", i+1), "web")
		for range 2 + f.random.IntN(4) {
			reach := []time.Duration{busyHours * time.Hour, f.end.Sub(f.start)}[f.random.IntN(2)]
			from := f.end.Add(-f.between(0, reach))
			plan.spells = append(plan.spells, spell{troubles[f.random.IntN(len(troubles))], from, from.Add(f.between(0, reach/2))})
		}
	}
	broken := spell{trouble{apply: func(c *fleetsim.Conditions, _ int) { c.Failures = []string{"Package[libpq5]"} }}, f.hoursAgo(4, 9), f.hoursAgo(0, 2)}
	for i := range 3 {
		add(fmt.Sprintf("db%02d", i+1), "db", broken)
	}
	add("new01", "web", spell{trouble{apply: func(c *fleetsim.Conditions, n int) {
		if n == 0 {
			c.CatalogError = missingKey
		}
	}}, f.start, f.end}).from = f.hoursAgo(2, 8)
	add("kiosk01", "web", spell{trouble{apply: func(c *fleetsim.Conditions, _ int) { c.Masterless = true }}, f.start, f.end})
	add("stale01", "web").staleCompiler = true
	// They stop late enough for their half-hourly runs, and not the sparse ones, to set their usual interval.
	for _, name := range []string{"disabled01", "down01", "quiet01", "runner01", "retired01"} {
		add(name, "ops").until = f.hoursAgo(2, 3)
	}
	add("gone01", "ops").until = f.start.Add(30 * time.Hour)
	add("behind01", "ops").until = f.end.Add(-3 * time.Hour)
	return plans
}

func inFleet(name string) string { return name + ".example.com" }

func (f *randomFleet) play(t *testing.T, plan nodePlan) {
	agent := fleetsim.NewAgent(inFleet(plan.name), []string{"6.28.0", "7.9.0", "8.10.0"}[f.random.IntN(3)])
	f.agents[plan.name] = agent
	f.labels = append(f.labels, &run.Labels{Certname: agent.Certname, CollectedAt: f.start, Values: map[string]string{
		"role": plan.role, "datacenter": []string{"ams", "fra"}[len(f.labels)%2], "os.family": "Debian",
	}})
	busyFrom := f.end.Add(-busyHours * time.Hour)
	for n, at := 0, plan.from.Add(f.between(0, 30*time.Minute)); at.Before(plan.until); n++ {
		f.runs = append(f.runs, asReported(t, agent.Run(at, f.conditions(plan, n, at))))
		// Two runs within minutes of each other, delivered late together, would look like a clock that is behind.
		if at = at.Add(f.between(29*time.Minute, 31*time.Minute)); at.Before(busyFrom) {
			at = at.Add(min(f.between(4*time.Hour, 20*time.Hour), busyFrom.Sub(at)+f.between(0, 30*time.Minute)))
		}
	}
}

func (f *randomFleet) conditions(plan nodePlan, n int, at time.Time) fleetsim.Conditions {
	c := fleetsim.Conditions{Configured: testenv.Production, Resources: 120, PerDownload: time.Second}
	deploys := f.deploys
	if plan.staleCompiler {
		c.Compiler, deploys = "compiler03", deploys[:len(deploys)-1]
	}
	for _, deploy := range deploys {
		if !at.Before(deploy.at) {
			c.Commit = deploy.commit
		}
	}
	if f.random.IntN(12) == 0 {
		c.Changes = []string{"File[/etc/ssh/ssh_known_hosts]"}
	}
	for _, spell := range plan.spells {
		with := c
		if spell.apply(&with, n); !at.Before(spell.from) && at.Before(spell.until) && !isCorrectedSinceTheRelease(with, plan) {
			c = with
		}
	}
	return c
}

// isCorrectedSinceTheRelease keeps out of the fleet what the release judged wrongly: a run that can be a preview,
// and a failed compile after a denied node request.
func isCorrectedSinceTheRelease(c fleetsim.Conditions, plan nodePlan) bool {
	return c.Noop && len(plan.spells) > 1 || c.NodeError != "" && c.CatalogError != "" && c.CatalogError != c.NodeError
}

// asReported returns what a run's report states, so that the run is the same by every route.
func asReported(t *testing.T, r *run.Run) *run.Run {
	t.Helper()
	runs, err := puppet.ParseReports(testenv.YAML(t, r))
	if err != nil {
		t.Fatal(err)
	}
	return runs[0]
}
