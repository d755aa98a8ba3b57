package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mitchellh/go-wordwrap"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/human"
)

const (
	textWidth       = 100
	listedResources = 10
)

// sheet collects labelled paragraphs. All text passes through it, so none can steer the terminal.
type sheet struct{ strings.Builder }

func (s *sheet) line(text string) { s.WriteString(human.OneLine(text) + "\n") }

// field writes text beside a label, wrapped, unless the text is empty.
func (s *sheet) field(label, text string) {
	const indent = 16
	for line := range strings.Lines(wordwrap.WrapString(human.OneLine(text), textWidth-indent)) {
		fmt.Fprintf(s, "  %-*s%s\n", indent-2, label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}

func (r runReport) text() string {
	var s sheet
	s.line(r.File)
	s.field("Run", r.identity())
	s.field("Status", r.outcome())
	s.field("Environment", strings.Join(r.Environments, " → "))
	s.field("Catalog", r.catalog())
	s.field("Plugins", r.plugins())
	if r.CauseMessage != "" && len(r.Fallbacks) == 0 {
		s.field("Cause", r.Cause+": "+r.CauseMessage)
	}
	r.listFailedResources(&s)
	if len(r.Explanations) == 0 {
		s.field("Findings", "none")
	}
	for _, e := range diagnose.WithoutRepeatedRemedies(r.Explanations) {
		s.explanation(e, r)
	}
	s.line("")
	return s.String()
}

func (s *sheet) explanation(e diagnose.Explanation, r runReport) {
	s.line("")
	s.line(fmt.Sprintf("  [%s] %s", e.Kind, e.Title))
	s.field("", e.Text)
	s.field("  Reason", e.Reason)
	for _, number := range e.Evidence {
		line := r.logs[number-1]
		if line.Source != "Puppet" && line.Source != "" {
			line.Message = line.Source + ": " + line.Message
		}
		s.field(fmt.Sprintf("  Log %d", number), line.Message)
	}
	s.field("  Remedy", e.Remedy)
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

func (r runReport) listFailedResources(s *sheet) {
	failed := slices.DeleteFunc(slices.Clone(r.Events), func(e diagnose.Event) bool { return e.Type != diagnose.EventResourceFailed })
	names := make([]string, len(failed))
	for i, event := range failed {
		names[i] = event.Subject
	}
	s.field("Failed", human.List(slices.Compact(names), listedResources))
}
