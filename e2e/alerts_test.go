package e2e_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

var prometheusRules = filepath.Join(samples.Root(), "compose", "prometheus", "runtrail.rules.yml")

// installed returns the path of the first of the programs that there is.
func installed(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testenv.SkipOutsideCI(t, names[0]+" is not installed")
	return ""
}

// startPeer runs Prometheus or Alertmanager, and returns once it is ready.
func startPeer(t *testing.T, program, address string, flags ...string) *daemon {
	t.Helper()
	peer := launch(t, exec.Command(program, append(flags, "--web.listen-address", address)...))
	awaitHealth(t, "http://"+address+"/-/ready")
	return peer
}

func postReports(t *testing.T, s served, role string, nodes int, conditions fleetsim.Conditions) {
	t.Helper()
	for _, r := range testenv.FirstRuns(role, nodes, time.Now().Add(-time.Minute), conditions) {
		report, err := fleetsim.YAML(r)
		if err == nil {
			_, err = s.Report(t.Context(), report)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRealAlertmanagerAndPrometheus(t *testing.T) {
	alertmanager, prometheus, promtool := installed(t, "prometheus-alertmanager", "alertmanager"), installed(t, "prometheus"), installed(t, "promtool")
	alertmanagerAt, prometheusAt := testenv.FreeAddress(t), testenv.FreeAddress(t)
	startAlertmanager := func() *daemon {
		return startPeer(t, alertmanager, alertmanagerAt, "--cluster.listen-address=", "--storage.path", t.TempDir(),
			"--config.file", testenv.WriteFile(t, "alertmanager.yml", "{route: {receiver: nobody}, receivers: [{name: nobody}]}"))
	}
	type heardAlert struct {
		Labels, Annotations map[string]string
		StartsAt            time.Time
	}
	awaitAlerts := func(count int) (alerts []heardAlert) {
		testenv.Eventually(t, fmt.Sprintf("Alertmanager has %d alerts", count), func() bool {
			alerts = testenv.GetJSON[[]heardAlert](t, "http://"+alertmanagerAt+"/api/v2/alerts")
			return len(alerts) == count
		})
		return alerts
	}

	rules := testenv.WriteFile(t, "rules.yaml", `rules:
  - {name: FallbackRateHigh, signal: fallback_rate, window: 10m, above: 0.4, min_runs: 20, for: 1s, by: [environment], labels: {severity: page}}`)
	first := startAlertmanager()
	s := serve(t, t.TempDir(), "--rules", rules, "--rules-interval=1s", "--external-url=https://runtrail.example.com",
		"--alertmanager", "http://"+testenv.FreeAddress(t), "--alertmanager", "http://"+alertmanagerAt)
	startPeer(t, prometheus, prometheusAt, "--storage.tsdb.path", t.TempDir(), "--config.file", testenv.WriteFile(t, "prometheus.yml", fmt.Sprintf(
		"{rule_files: [%q], scrape_configs: [{job_name: runtrail, scrape_interval: 5s, static_configs: [{targets: [%q]}]}]}",
		prometheusRules, strings.TrimPrefix(s.URL, "http://"))))

	postReports(t, s, "mail", 20, testenv.Denied)
	fired := awaitAlerts(1)[0]
	if got := fmt.Sprint(fired.Labels); got != "map[alertname:FallbackRateHigh environment:production severity:page]" {
		t.Errorf("the labels are %s", got)
	}
	expectText(t, fmt.Sprint(fired.Annotations), "value:1", "cause:forbidden", "nodes:mail01, ", "link:https://runtrail.example.com/runs?alert=")
	_ = first.stop(syscall.SIGKILL)
	startAlertmanager()
	if again := awaitAlerts(1)[0]; !again.StartsAt.Equal(fired.StartsAt) {
		t.Errorf("it began at %v, and is sent again with %v", fired.StartsAt, again.StartsAt)
	}
	_ = s.Process.Signal(syscall.SIGHUP)
	postReports(t, s, "web", 10, testenv.Healthy)
	postReports(t, s, "mail", 20, testenv.Healthy)
	awaitAlerts(0)

	rate := url.QueryEscape(`sum by (environment) (runtrail_fallback_runs{window="10m"}) / sum by (environment) (runtrail_runs{window="10m"})`)
	testenv.Eventually(t, "Prometheus has the rate", func() bool {
		return strings.Contains(testenv.Get(t, "http://"+prometheusAt+"/api/v1/query?query="+rate), `,"0.4"]`)
	})
	metrics := testenv.Get(t, s.URL+"/metrics")
	lint := exec.Command(promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(metrics)
	expect(t, lint, 0)
	expect(t, exec.Command(promtool, "test", "rules", strings.Replace(prometheusRules, ".yml", ".test.yml", 1)), 0, "SUCCESS")
	checkMetricsAreAsWritten(t, metrics)

	expect(t, command("runtrail", "rules", "test", rules, "--server", s.URL, "--since=7d"), 0, "FallbackRateHigh: fallback_rate over 10m above 40%", "evaluated every 1 min")
	expect(t, command("runtrail", "rules", "test", testenv.WriteFile(t, "sql.yaml", "rules: [{name: A, above: 0, sql: SELECT nothing}]"), "--server", s.URL), 1, "It fails: ")
}

// checkMetricsAreAsWritten holds the names in the manual and in Prometheus's rules against those served.
func checkMetricsAreAsWritten(t *testing.T, metrics string) {
	t.Helper()
	manual, _ := os.ReadFile(filepath.Join(samples.Root(), "docs", "telemetry.md"))
	rules, _ := os.ReadFile(prometheusRules)
	for _, match := range regexp.MustCompile(`[^:\w]((?:runtrail|db_client_operation|http_server)_\w+)`).FindAllStringSubmatch(string(manual)+string(rules), -1) {
		if !strings.Contains(metrics, "# TYPE "+match[1]+" ") {
			t.Errorf("%s is not served", match[1])
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE ((?:runtrail|db|http)_\w+)`).FindAllStringSubmatch(metrics, -1) {
		expectText(t, string(manual), "`"+match[1]+"`")
	}
	if strings.Contains(metrics, "mail01") {
		t.Error("a series names a node")
	}
}

func TestRulesAreCheckedWithNoServer(t *testing.T) {
	builtIn := testenv.WriteFile(t, "rules.yaml", expect(t, command("runtrail", "rules", "builtin"), 0))
	wrong := testenv.WriteFile(t, "wrong.yaml", "rules:\n  - name: A\n    signal: fallback_rate\n    abov: 0.1\n")
	expect(t, command("runtrail", "rules", "check", builtIn), 0, "5 rules, no mistake")
	expect(t, command("runtrail", "rules", "check", wrong, builtIn), 1, `wrong.yaml:4: unknown key "abov"`, "5 rules")
}
