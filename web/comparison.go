package web

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const maxNewMessages = 5

// comparison is what differs between a run and the node's last good one before it.
type comparison struct {
	RunID       string       `json:"run_id"`
	StartedAt   time.Time    `json:"started_at"`
	Differences []difference `json:"differences"`
	// NewMessages are the first few warnings and errors that the good run lacked.
	NewMessages []query.LogLine `json:"new_messages"`

	// SameCode is false also where the runs do not say.
	SameCode bool   `json:"-"`
	SQL      string `json:"-"`
}

type difference struct {
	// Column is that of the runs view. The rest is in words for people.
	Column string `json:"column"`
	What   string `json:"what"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// aspects are what two runs are compared by.
var aspects = []struct {
	column, what string
	of           func(*query.Run) string
}{
	{"status", "Puppet's status", func(r *query.Run) string { return r.Status }},
	{"environment", "Environment", func(r *query.Run) string { return environmentPath(r.Environment, r.SyncedEnvironments) }},
	{"catalog_source", "Catalog", func(r *query.Run) string { return r.CatalogSource }},
	{"compiler", "Compiler", func(r *query.Run) string { return r.Compiler }},
	{"code_commit", "Commit", func(r *query.Run) string { return r.CodeCommit }},
	{"puppet_version", "Agent", func(r *query.Run) string { return r.PuppetVersion }},
	{"fallbacks", "Fallbacks", func(r *query.Run) string { return human.Words(strings.Join(r.Fallbacks, ", ")) }},
	{"noop", "No-op", func(r *query.Run) string { return map[bool]string{true: "yes", false: "no"}[r.IsNoop()] }},
	{"resources_total", "Resources", func(r *query.Run) string { return numberOf(r.ResourcesTotal) }},
	{"resources_changed", "Changed resources", func(r *query.Run) string { return numberOf(r.ResourcesChanged) }},
	{"resources_failed", "Failed resources", func(r *query.Run) string { return numberOf(r.ResourcesFailed) }},
	{"resources_pending", "Pending resources", func(r *query.Run) string { return human.Number(r.ResourcesPending) }},
	{"plugins_removed", "Plugin paths removed", func(r *query.Run) string { return human.Number(r.PluginsRemoved) }},
	{"plugins_added", "Plugin paths fetched", func(r *query.Run) string { return human.Number(r.PluginsAdded + r.PluginsOverwritten) }},
}

// compare returns nil if the node had no good run before.
func compare(id run.ID, detail query.RunDetail) *comparison {
	good := detail.LastGood
	if good == nil {
		return nil
	}
	c := &comparison{RunID: good.RunID, StartedAt: *good.StartedAt, Differences: []difference{}, NewMessages: []query.LogLine{}}
	c.SQL = query.LastGoodRun(id).SQL
	for _, aspect := range aspects {
		if before, after := aspect.of(good), aspect.of(&detail.Run); before != after {
			c.Differences = append(c.Differences, difference{aspect.column, aspect.what, cmp.Or(before, "none"), cmp.Or(after, "none")})
		}
	}
	c.addCode(good, &detail.Run)
	c.addTime("duration_seconds", "Duration", good.DurationSeconds, detail.DurationSeconds)
	c.addTime("plugin_sync_seconds", "Plugin sync", good.PluginSyncSeconds, detail.PluginSyncSeconds)

	known := map[string]bool{}
	for _, line := range detail.LastGoodLog {
		known[line.Source+line.Message] = true
	}
	for _, line := range detail.Log {
		if atLeast(line.Level, "warning") && !known[line.Source+line.Message] && len(c.NewMessages) < maxNewMessages {
			c.NewMessages = append(c.NewMessages, line)
		}
	}
	return c
}

// compileTime is Puppet's default for a catalog's version, which says nothing of the code.
var compileTime = regexp.MustCompile(`^(?:\d{10})?$`)

// addCode goes by the catalogs' versions, unless both name a commit.
func (c *comparison) addCode(good, this *query.Run) {
	before, after := good.ConfigurationVersion, this.ConfigurationVersion
	switch {
	case good.CodeCommit != "" && this.CodeCommit != "":
		c.SameCode = good.CodeCommit == this.CodeCommit
	case after == "", compileTime.MatchString(before) && compileTime.MatchString(after):
	case before == after:
		c.SameCode = true
	default:
		c.Differences = append(c.Differences, difference{"configuration_version", "Configuration version", cmp.Or(before, "none"), after})
	}
}

// addTime passes over what runs differ by in any case.
func (c *comparison) addTime(column, what string, before, after *float64) {
	if before != nil && after != nil && math.Abs(*before-*after) > max(2, min(*before, *after)/2) {
		c.Differences = append(c.Differences, difference{column, what, human.Seconds(*before), human.Seconds(*after)})
	}
}

func numberOf(count *uint32) string {
	if count == nil {
		return ""
	}
	return human.Number(*count)
}

// environmentPath leaves out an environment that the agent only passed through.
func environmentPath(ended string, synced []string) string {
	if len(synced) > 1 {
		return strings.Join(synced, " → ")
	}
	return ended
}
