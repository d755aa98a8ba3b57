package e2e_test

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/runtrail/runtrail/docs"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestTheDemoShowsItsStoriesAndAnswersTheCookbook(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	demo := start(t, "runtrail", "demo", "--nodes=100", "--days=2", "--listen=127.0.0.1:0", "--data", data)
	s := testenv.Connect(t, demo.printed(t, "Dashboard"))
	expectText(t, get(t, s.URL), "of 100 nodes need attention", `<progress value="0`)
	s.WaitFor(t, "SELECT count() > 9000 FROM runs", "1")
	demo.printed(t, "History")

	s.Expect(t, `
		SELECT kind, arraySort(groupUniqArray(extract(certname, '^[a-z]+')))
		FROM findings(since = '2020-01-01 00:00:00', until = '2100-01-01 00:00:00')
		WHERE active OR kind IN ('first_run_failure', 'fact_error') GROUP BY kind ORDER BY kind`,
		`certificate_expiring ["ops"]`,
		`changes_every_run ["ci"]`,
		`cohort_failure ["fw"]`,
		`empty_catalog ["web"]`,
		`empty_interpolation ["kafka","kiosk"]`,
		`fact_error ["worker"]`,
		`fallback ["db","fw","mail","pay"]`,
		`first_run_failure ["worker"]`,
		`flapping ["edge","pay"]`,
		`missed_refresh ["ci"]`,
		`plugin_churn ["edge","pay"]`,
		`resource_collapse ["web"]`,
		`silent ["ops"]`,
		`stale_catalog ["db"]`,
		`stale_code ["web"]`)

	expectText(t, get(t, s.URL), "a simulated fleet", "Runs are arriving", "The server refuses the node request")
	s.Expect(t, "SELECT code_commit, changed_nodes > 50, broken_nodes >= 2 FROM deploys(since = now() - INTERVAL 4 HOUR, until = now()) WHERE environment = 'production'", "e4c07d2 1 1")
	expectText(t, get(t, s.URL+"/warnings?kind=deprecation"), "ssl_ciphers is deprecated", "Unknown variable: '::osfamily'", "params.pp:14")
	if grown := get(t, s.URL+"/api/v1/run-time"); !regexp.MustCompile(`"compilers":\[\{"by":"compiler","name":"compiler02[^}]*"mean_seconds":(9|1\d)\.\d*,"mean_seconds_before":[34]`).MatchString(grown) {
		t.Errorf("no slow compiler in %.2000s", grown)
	}

	if len(docs.Examples()) != strings.Count(docs.Cookbook, "```sql") {
		t.Errorf("the console has only %d of the cookbook's queries", len(docs.Examples()))
	}
	for _, example := range docs.Examples() {
		if len(s.Rows(t, example.SQL)) == 0 {
			t.Errorf("%q finds nothing", example.Question)
		}
	}

	if err := demo.stop(syscall.SIGINT); err != nil {
		t.Errorf("Ctrl-C: %v", err)
	}
	if left, _ := os.ReadDir(data); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}
