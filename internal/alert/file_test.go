package alert_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// Sites keep files like this. If the test fails, change the code, not the text.
const version1 = `rules:
  - name: FallbackRateHigh
    signal: fallback_rate
    window: 10m
    above: 0.05
    min_runs: 20
    for: 5m
    by: [environment]
    labels: {severity: page}
  - name: Churn
    signal: churn_seconds
    above: 10m
    min_affected: 2
    by: labels.os.family
    match: {labels: {role: [web, app*]}}
    exclude: [{certname: ci-*}, {cause: flapping, environment: blue}]
    annotations: {summary: '{{ $labels.os_family }}: {{ $value | humanizeDuration }}'}
  - {name: Missing, signal: runs_received, window: 1w, below: 50%, match: {labels.role: [web, app*]}}
  - {name: Own, sql: SELECT 1 AS value, below: -1.5}
`

func TestVersion1IsStillUnderstoodHoweverItIsSaved(t *testing.T) {
	want := []string{
		"fallback_rate over 10m above 5% for 5m, by environment",
		"churn_seconds over 10m above 10 min, by labels.os.family, where labels.role is web or app*, " +
			"not where certname is ci-*, not where cause is flapping and environment is blue",
		"runs_received over 168h below 50%, where labels.role is web or app*",
		"sql below -1.5",
	}
	for _, content := range []string{version1, "\uFEFF---\r\nversion: 1\r\n" + strings.ReplaceAll(version1, "\n", "\r\n")} {
		file, err := alert.Parse("rules.yaml", []byte(content))
		var got []string
		for _, rule := range file.Rules {
			got = append(got, rule.Condition())
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestAMistakeInARuleIsNamedWithItsLine(t *testing.T) {
	refused := func(old, changed, want string) {
		t.Helper()
		if _, err := alert.Parse("r.yaml", []byte(strings.Replace(version1, old, changed, 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("rules:", "version: 2\nrules:", `r.yaml:1: this Runtrail reads version 1 of the format, not "2"`)
	refused("rules:", "groups:", `r.yaml:1: unknown key "groups"`)
	refused(version1, "", `write "rules: []"`)
	refused("min_runs", "min_run", `:6: unknown key "min_run"`)
	refused("signal: fallback_rate", "signal: fallbacks", `:3: unknown signal "fallbacks"`)
	refused("    signal: fallback_rate\n", "", ":2: the rule has no signal")
	refused("- name: FallbackRateHigh\n   ", "-", ":2: the rule has no name")
	refused("name: Churn", "name: FallbackRateHigh", ":10: there is a rule named FallbackRateHigh already")
	refused("name: Churn", "name: IngestStalled", ":10: there is a rule named IngestStalled already")
	refused("window: 10m", "window: 10", ":4: window must be a duration")
	refused("for: 5m", "for: soon", ":7: for must be a duration")
	refused("for: 5m", "above: 0.1", ":7: above is given twice")
	refused("ci-*", "*ci", "put quotes around a pattern")
	refused("for: 5m", "for:", ":7: for has no value")
	refused("min_runs: 20", "min_runs: -1", ":6: min_runs must be a whole number")
	refused("above: 0.05", "above: 5", ":5: above must be a share that can be crossed")
	refused("above: 0.05", "above: .nan", ":5: above must be")
	refused("below: 50%", "below: 50", ":18: below must be a share")
	refused("above: 0.05", "below: 0.05", ":5: below does not go with the signal fallback_rate")
	refused("    above: 0.05\n", "", ":2: the rule has no threshold")
	refused("below: -1.5", "below: 1, above: 2", ":19: give either above or below")
	refused("[environment]", "[role]", `:8: fallback_rate cannot be grouped by "role"`)
	refused("[environment]", "[environment, labels.environment]", ":8: by labels.environment would give its alerts the label environment")
	refused("severity: page", "environment: all", ":8: by environment would give")
	refused("severity: page", "on-call: ops", `:9: Alertmanager would refuse the name "on-call": write on_call`)
	refused("severity: page", "value: '{{ $value }}'", ":9: a label takes no template")
	refused("cause: flapping", "cause: flap", `:16: unknown cause "flap"`)
	refused("cause: flapping", "impact: none", `:16: unknown key "impact"`)
	refused("{certname: ci-*}", "{}", ":16: it names no field")
	refused("[web, app*]", "[]", ":15: labels.role has no value")
	refused("$value |", "$valu |", `:17: template: summary:1: undefined variable "$valu"`)
	refused("$value |", "$nodes |", ":17: template: summary")
	refused("by: [environment]", "by: [environment", "that begins on line 8")
	refused("    for: 5m", "\tfor: 5m", ":7: this is not valid YAML")
}

// manualsRules returns the example in the manual.
func manualsRules(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(samples.Root(), "docs", "alerts.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	rules, _, _ := strings.Cut(rest, "```")
	return rules
}
