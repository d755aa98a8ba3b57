package query_test

import (
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	day      = 24 * time.Hour
	interval = 30 * time.Minute
	always   = "since = '2020-01-01 00:00:00', until = '2100-01-01 00:00:00'"
)

var (
	epoch = time.Date(2026, 3, 2, 22, 0, 0, 0, time.UTC) // Stories cross midnight, and so partitions.

	base       = fleetsim.Module{Name: "base", Files: 4, Release: 1}
	production = fleetsim.NewEnvironment("production", base)
	upgraded   = fleetsim.NewEnvironment("production", fleetsim.Module{Name: "base", Files: 3, Release: 2})
	blue       = fleetsim.NewEnvironment("blue", base, fleetsim.Module{Name: "nginx", Files: 5, Release: 1})
	green      = fleetsim.NewEnvironment("green", base, fleetsim.Module{Name: "haproxy", Files: 7, Release: 1})
)

// steps are the words that a story is told in. Each changes the next run, and "+" joins several.
var steps = map[string]func(*fleetsim.Conditions){
	"ok":       func(*fleetsim.Conditions) {},
	"blue":     func(c *fleetsim.Conditions) { c.Assigned = blue },
	"green":    func(c *fleetsim.Conditions) { c.Assigned = green },
	"upgraded": func(c *fleetsim.Conditions) { c.Configured = upgraded },
	"set-blue": func(c *fleetsim.Conditions) { c.Configured = blue },
	"denied":   func(c *fleetsim.Conditions) { c.NodeError = "Error 403 on SERVER: Forbidden request" },
	"broken": func(c *fleetsim.Conditions) {
		c.CatalogError = "Error 500 on SERVER: Server Error: Syntax error at '}'"
	},
	"no-fact": func(c *fleetsim.Conditions) {
		c.CatalogError = "Error 500 on SERVER: Server Error: Evaluation Error: Fact role does not exist! (file: /etc/puppetlabs/code/environments/blue/manifests/site.pp, line: 2)"
	},
	"failover": func(c *fleetsim.Conditions) { c.FirstServerDown = true },
	"empty":    func(c *fleetsim.Conditions) { c.Resources = 0 },
	"smaller":  func(c *fleetsim.Conditions) { c.Resources = 60 },
	"huge":     func(c *fleetsim.Conditions) { c.Resources = 1000 },
	"tiny":     func(c *fleetsim.Conditions) { c.Resources = 10 },
	"apply":    func(c *fleetsim.Conditions) { c.Masterless = true },
	"frozen":   func(c *fleetsim.Conditions) { c.UseCachedCatalog = true },
	"noop":     func(c *fleetsim.Conditions) { c.Noop = true },
	"preview":  func(c *fleetsim.Conditions) { c.Noop, c.Configured, c.Commit = true, green, "fffffe9" },
	"tags":     func(c *fleetsim.Conditions) { c.Skipped = 90 },
	"skips":    func(c *fleetsim.Conditions) { c.Skipped = 2 },
	"exec":     func(c *fleetsim.Conditions) { c.Changes = append(c.Changes, "Exec[warm]") },
	"motd":     func(c *fleetsim.Conditions) { c.Changes = append(c.Changes, "File[/etc/motd]") },
	"package":  func(c *fleetsim.Conditions) { c.Failures = append(c.Failures, "Package[ntp]") },
	"bad-fact": func(c *fleetsim.Conditions) { c.FactError = "Timed out seeking value for role" },
	"unset":    func(c *fleetsim.Conditions) { c.UnsetVariable = "::site" },
	"no-key": func(c *fleetsim.Conditions) {
		c.CatalogError = "Error 500 on SERVER: Server Error: Function lookup() did not find a value for the name 'classes'"
	},
	"no-plugins": func(c *fleetsim.Conditions) { c.Configured = fleetsim.NewEnvironment("production") },
	"A":          func(*fleetsim.Conditions) {},
	"B":          func(c *fleetsim.Conditions) { c.Commit = "bbbbbb2" },
	"C":          func(c *fleetsim.Conditions) { c.Commit = "cccccc3" },
	"second":     func(c *fleetsim.Conditions) { c.Compiler = "compiler02" },
}

// play runs a node through a story, a run to a word and half an hour apart. A
// word that is a duration, such as 24h, lets that time pass instead.
func play(certname, story string) []*run.Run { return playFrom(epoch, certname, story) }

// playRecent is [play] for a story that began so long ago.
func playRecent(age time.Duration, certname, story string) []*run.Run {
	return playFrom(time.Now().Add(-age), certname, story)
}

func playFrom(now time.Time, certname, story string) (runs []*run.Run) {
	agent := fleetsim.NewAgent(certname, "7.9.0")
	for word := range strings.FieldsSeq(story) {
		if pause, err := time.ParseDuration(word); err == nil {
			now = now.Add(pause)
			continue
		}
		conditions := fleetsim.Conditions{Configured: production, Resources: 100, Commit: "aaaaaa1", PerDownload: time.Second}
		for step := range strings.SplitSeq(word, "+") {
			steps[step](&conditions)
		}
		runs = append(runs, agent.Run(now, conditions))
		now = now.Add(interval)
	}
	return runs
}
