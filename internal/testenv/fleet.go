package testenv

import (
	"fmt"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// Production is an environment with a few plugins.
var Production = fleetsim.NewEnvironment("production", fleetsim.Module{Name: "base", Files: 2, Release: 1})

// Healthy is the conditions of a run in which nothing goes wrong.
var Healthy = fleetsim.Conditions{Configured: Production, Resources: 20, Commit: "aaaaaa1"}

// Denied is those of a run whose node request is refused, which does no harm in production.
var Denied = fleetsim.Conditions{Configured: Production, Resources: 20, Commit: "aaaaaa1", NodeError: "Error 403 on SERVER: Forbidden request"}

// FirstRuns returns the first run of so many nodes, named web01 and on for the role web.
func FirstRuns(role string, nodes int, start time.Time, conditions fleetsim.Conditions) (runs []*run.Run) {
	for i := range nodes {
		runs = append(runs, fleetsim.NewAgent(fmt.Sprintf("%s%02d", role, i+1), "7.9.0").Run(start, conditions))
	}
	return runs
}

// ReportWithSecrets returns a report that has hunter-diff in a diff, and hunter2 in a log line and an event.
func ReportWithSecrets(t testing.TB, certname string) []byte {
	t.Helper()
	return YAML(t, &run.Run{
		Certname: certname, StartedAt: time.Now(), Status: run.Changed,
		Logs: []run.Log{
			{Level: "notice", Source: "/Stage[main]/App/File[/etc/app]/content", Message: "\n--- a\n+++ b\n@@ -1 +1 @@\n-old\n+hunter-diff\n"},
			{Level: "notice", Source: "/Stage[main]/App/Exec[login]/returns", Message: "login hunter2"},
		},
		ResourceEvents: []run.ResourceEvent{{Resource: "User[app]", Property: "password", Status: "success", Desired: "hunter2"}},
	})
}

// LeakingRun returns a real one, whose secrets are named leak01x and on.
func LeakingRun(t testing.TB) *run.Run {
	t.Helper()
	runs, err := puppet.ParseReports(samples.Text(t, "secrets/leaks.yaml.gz"))
	if err != nil {
		t.Fatal(err)
	}
	return runs[0]
}

// SecretPatterns match the hunter2 of [ReportWithSecrets].
func SecretPatterns(t testing.TB) []redact.Pattern {
	t.Helper()
	var pattern redact.Pattern
	if err := pattern.UnmarshalText([]byte(`hunter\d`)); err != nil {
		t.Fatal(err)
	}
	return []redact.Pattern{pattern}
}

// YAML returns a run's report.
func YAML(t testing.TB, r *run.Run) []byte {
	t.Helper()
	report, err := fleetsim.YAML(r)
	if err != nil {
		t.Error(err)
	}
	return report
}
