package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
)

const listedResources = 10

type runReport struct {
	Kind string `json:"kind"`
	File string `json:"file"`
	diagnose.Summary
	Explanations []explain.Explanation `json:"explanations"`
	Events       []diagnose.Event      `json:"events"`

	logs []run.Log
	note string
}

func newRunReport(path string, r *run.Run) runReport {
	d := diagnose.Run(r)
	return runReport{
		Kind: "run", File: path, Summary: d.Summary, logs: r.Logs, note: note(r),
		Explanations: explain.Run(&d.Summary, d.Events), Events: append([]diagnose.Event{}, d.Events...),
	}
}

// note says what the input cannot show, where "no findings" could mislead.
func note(r *run.Run) string {
	const instant = 0.1
	seconds, applied := r.Timings["catalog_application"]
	switch {
	case r.Input == run.FromSummary:
		return "A summary has no log, so it cannot show fallbacks or churn. Check last_run_report.yaml for those."
	case r.Input == run.FromLog && applied && seconds < instant && len(r.ResourceEvents) == 0:
		return fmt.Sprintf("The catalog was applied in %s, so it is likely empty or nearly so. "+
			"A log does not count resources: check last_run_report.yaml to be sure.", human.Seconds(seconds))
	case r.Status == run.Unknown:
		return "The log stops before the run ends."
	}
	return ""
}

func (r runReport) hasFindings() bool { return len(r.Findings) > 0 }

func (r runReport) text() string {
	var p paragraph
	p.line(r.File)
	p.field("Run", r.identity())
	p.field("Status", r.outcome())
	p.field("Environment", strings.Join(r.Environments, " → "))
	p.field("Catalog", r.catalog())
	p.field("Plugins", r.plugins())
	if r.CauseMessage != "" && len(r.Fallbacks) == 0 {
		p.field("Cause", r.Cause+": "+r.CauseMessage)
	}
	if i := slices.IndexFunc(r.logs, run.Log.IsError); i >= 0 && r.CauseMessage == "" && len(r.Findings) == 0 {
		p.field("Error", r.logs[i].Message) // One that Puppet's status ignores, such as a failed prefetch.
	}
	r.listFailedResources(&p)
	p.field("Note", r.note)
	p.findings(r.Explanations, r.logs)
	return p.String()
}

func (r runReport) identity() string {
	parts := []string{cmp.Or(r.Certname, "an unnamed node")}
	if r.StartedAt != nil {
		parts = append(parts, r.StartedAt.UTC().Format(time.DateTime)+" UTC")
	}
	if r.DurationSeconds != nil {
		parts = append(parts, human.Seconds(*r.DurationSeconds))
	}
	if r.PuppetVersion != "" {
		parts = append(parts, "agent "+r.PuppetVersion)
	}
	return strings.Join(parts, ", ")
}

func (r runReport) outcome() string {
	outcome := r.Status
	if r.IsNoop() {
		outcome += " (no-op)"
	}
	if r.ResourcesTotal != nil && *r.ResourcesTotal > 0 {
		outcome += fmt.Sprintf("; of %s, %d changed and %d failed", human.Count(*r.ResourcesTotal, "resource"), *r.ResourcesChanged, *r.ResourcesFailed)
	}
	if r.ResourcesPending > 0 {
		outcome += fmt.Sprintf("; %d pending", r.ResourcesPending)
	}
	return outcome
}

var catalogSources = map[diagnose.CatalogSource]string{
	diagnose.FromServer: "fresh, from the server",
	diagnose.FromCache:  "from the cache",
	diagnose.FromLocal:  "compiled on the node by puppet apply",
	diagnose.NoCatalog:  "none was applied",
}

func (r runReport) catalog() string {
	catalog := catalogSources[r.CatalogSource]
	if catalog != "" && r.ConfigurationVersion != "" {
		catalog += ", version " + r.ConfigurationVersion
	}
	return catalog
}

func (r runReport) plugins() string {
	if r.PluginsRemoved+r.PluginsAdded+r.PluginsOverwritten == 0 {
		return ""
	}
	return fmt.Sprintf("%d removed, %d added, %d overwritten (a folder counts as one)", r.PluginsRemoved, r.PluginsAdded, r.PluginsOverwritten)
}

func (r runReport) listFailedResources(p *paragraph) {
	failed := slices.DeleteFunc(slices.Clone(r.Events), func(e diagnose.Event) bool { return e.Type != diagnose.EventResourceFailed })
	names := make([]string, len(failed))
	for i, event := range failed {
		names[i] = event.Subject
	}
	p.field("Failed", human.List(slices.Compact(names), listedResources))
}
