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

type runReport struct {
	Kind string `json:"kind"`
	File string `json:"file"`
	diagnose.Summary
	Remedy       string                `json:"remedy"`
	Failures     []explain.Failure     `json:"failures"`
	Explanations []explain.Explanation `json:"explanations"`
	Events       []diagnose.Event      `json:"events"`

	logs []run.Log
	note string
}

// newRunReports keeps the order of the runs, and holds each against the earlier ones of its node.
func newRunReports(path string, runs []*run.Run) []runReport {
	reports, order := make([]runReport, len(runs)), make([]int, len(runs))
	for i := range order {
		order[i] = i
	}
	if !slices.ContainsFunc(runs, func(r *run.Run) bool { return r.StartedAt.IsZero() }) {
		slices.SortStableFunc(order, func(a, b int) int { return runs[a].StartedAt.Compare(runs[b].StartedAt) })
	}
	byNode := map[string]diagnose.Series{}
	for _, i := range order {
		r := runs[i]
		byNode[r.Certname] = append(byNode[r.Certname], new(diagnose.Run(r)))
		reports[i] = newRunReport(path, r, byNode[r.Certname])
	}
	return reports
}

func newRunReport(path string, r *run.Run, series diagnose.Series) runReport {
	d := series[len(series)-1]
	report := runReport{
		Kind: "run", File: path, Summary: d.Summary, logs: r.Logs, note: note(r), Remedy: explain.RemedyOfRun(d),
		Failures: explain.Failures(d), Explanations: explain.Run(&d.Summary, d.Events), Events: append([]diagnose.Event{}, d.Events...),
	}
	for _, found := range series.Findings() {
		if slices.Contains(report.Findings, found.Kind) {
			continue
		}
		e := explain.Repeated(found, d)
		report.Findings, report.Explanations = append(report.Findings, found.Kind), append(report.Explanations, e)
		if report.Reason == "" {
			report.Reason, report.Remedy = found.Kind, e.Remedy
		}
	}
	if again := series.AlwaysChanged(2); len(again) > 0 && report.note == "" && !slices.Contains(report.Findings, diagnose.KindChangesEveryRun) {
		report.note = fmt.Sprintf("The run before this one changed %s too. It takes four runs in a row to call that changes_every_run.", human.List(again, 3))
	}
	return report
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

func (r runReport) isWrong() bool { return r.Reason != "" }

func (r runReport) text() string {
	var p paragraph
	p.line(r.File)
	p.field("Run", r.identity())
	p.field("Status", r.outcome())
	p.field("Environment", strings.Join(r.Environments, " → "))
	p.field("Catalog", r.catalog())
	p.field("Plugins", r.plugins())
	p.field("Note", r.note)
	p.findings(r.Failures, r.Explanations, r.logs)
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
