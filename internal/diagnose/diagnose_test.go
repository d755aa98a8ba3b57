package diagnose_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// verdict spells the judged fields in one line, so that a case is easy to read.
func verdict(r *run.Run) string {
	d := diagnose.Run(r)
	return fmt.Sprintf("%v catalog=%s fallbacks=%v impact=%s cause=%s findings=%v",
		d.Environments, d.CatalogSource, d.Fallbacks, d.FallbackImpact, d.Cause, d.Findings)
}

func TestRealReports(t *testing.T) {
	shows := func(name, want string) {
		t.Helper()
		if got := verdict(samples.Report(t, name)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
	const healthy = " fallbacks=[] impact=none cause=none findings=[]"
	shows("changed.yaml", "[production] catalog=server"+healthy)
	shows("first-sync.yaml.gz", "[production r1] catalog=server"+healthy)
	shows("module-upgrade.yaml", "[production] catalog=server"+healthy)
	shows("awkward-text.yaml.gz", "[production] catalog=server"+healthy)
	shows("cached-on-request.yaml", "[production r1] catalog=cache"+healthy)
	shows("apply.yaml", "[production] catalog=local"+healthy)

	shows("churn.yaml.gz", "[production r1] catalog=server fallbacks=[node_definition] impact=churn cause=forbidden findings=[fallback plugin_churn]")
	shows("churn-overwritten.yaml.gz", "[production r1] catalog=server fallbacks=[node_definition] impact=churn cause=forbidden findings=[fallback plugin_churn]")
	shows("churn-without-warning.yaml.gz", "[production r1] catalog=server fallbacks=[] impact=none cause=none findings=[plugin_churn]")
	shows("never-stabilizes.yaml.gz", "[blue green blue green blue] catalog=none fallbacks=[] impact=none cause=environment findings=[plugin_churn flapping]")
	shows("cached-catalog.yaml", "[production] catalog=cache fallbacks=[cached_catalog] impact=no_fresh_catalog cause=compile findings=[fallback]")
	shows("failover.yaml", "[production] catalog=server fallbacks=[server_failover] impact=none cause=connection findings=[fallback]")
	shows("server-down.yaml", "[production] catalog=none fallbacks=[node_definition] impact=no_fresh_catalog cause=connection findings=[fallback]")
	shows("failed-resource.yaml", "[production] catalog=server fallbacks=[] impact=none cause=resource findings=[]")
	shows("strict-mode.yaml", "[production] catalog=none fallbacks=[] impact=none cause=environment findings=[]")
	shows("empty-catalog.yaml", "[production] catalog=server fallbacks=[] impact=none cause=none findings=[empty_catalog]")
	shows("environment-missing.yaml.gz",
		"[retired production] catalog=server fallbacks=[node_definition environment_missing] impact=wrong_environment cause=environment findings=[fallback]")
}

func TestChurnOfARealReport(t *testing.T) {
	d := diagnose.Run(samples.Report(t, "churn.yaml.gz"))
	if d.PluginsRestored != 263 || d.Status != run.Unchanged {
		t.Errorf("%d plugins restored in a run that is %s", d.PluginsRestored, d.Status)
	}
	if math.Abs(*d.ChurnSeconds-8.095) > 0.001 {
		t.Errorf("churn took %v s", *d.ChurnSeconds)
	}
	if fallback := d.Events[0]; fallback.Type != diagnose.EventFallback || !strings.HasPrefix(fallback.Message, "Error 403 on SERVER") {
		t.Errorf("the first event is %+v", fallback)
	}
}

func said(level, message string) run.Log {
	return run.Log{Level: level, Source: "Puppet", Message: message}
}

func TestOlderAgents(t *testing.T) {
	var (
		nodeFailed    = said("warning", "Unable to fetch my node definition, but the agent run will continue:")
		catalogFailed = said("err", "Could not retrieve catalog from remote server: getaddrinfo: Name or service not known")
		cached        = said("notice", "Using cached catalog")
		skipped       = said("err", "Could not retrieve catalog; skipping run")
		finished      = said("notice", "Finished catalog run in 1.00 seconds")
		restart       = said("warning", `Local environment: "production" doesn't match server specified environment "qa", restarting agent run with environment "qa"`)
	)
	shows := func(version, want string, logs ...run.Log) {
		t.Helper()
		if got := verdict(&run.Run{PuppetVersion: version, Logs: logs}); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	shows("3.8.7", "[] catalog=cache fallbacks=[cached_catalog] impact=no_fresh_catalog cause=dns findings=[fallback]", catalogFailed, cached, finished)
	shows("3.8.7", "[] catalog=cache fallbacks=[] impact=none cause=none findings=[]", cached, finished)
	// These agents say that they use the cache even when it is empty.
	shows("3.8.7", "[] catalog=none fallbacks=[] impact=none cause=dns findings=[]", catalogFailed, cached, skipped)
	// Before 3.7.4 a restart does not sync again.
	shows("3.4.3", "[production qa] catalog=server fallbacks=[node_definition] impact=wrong_environment cause=timeout findings=[fallback]",
		nodeFailed, said("warning", "execution expired"), restart, finished)
	shows("3.8.7", "[production qa] catalog=server fallbacks=[node_definition] impact=none cause=timeout findings=[fallback]",
		nodeFailed, said("warning", "execution expired"), restart, finished)
}

func TestResubmittedFactsDoNotHideAnEmptyCatalog(t *testing.T) {
	if d := diagnose.Run(samples.Runs(t, "puppet8/empty-with-resubmit-facts.yaml")[0]); d.Reason != diagnose.KindEmptyCatalog {
		t.Errorf("it has the findings %v", d.Findings)
	}
}

func TestSevenRealResourcesAreNoEmptyCatalog(t *testing.T) {
	r := samples.Report(t, "empty-catalog.yaml")
	r.Timings["package"] = 0.1
	if findings := diagnose.Run(r).Findings; len(findings) > 0 {
		t.Errorf("found %v", findings)
	}
}
