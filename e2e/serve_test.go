package e2e_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestImportQueryAndRestart(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, data)
	cut := testenv.WriteFile(t, "cut.yaml", string(samples.Text(t, "reports/changed.yaml")[:2000]))
	expect(t, command("runtrail", "import", "--server", s.URL, cut, "reports/churn.yaml.gz", "missing.yaml", "reports/changed.yaml"), 2,
		"2 stored, 0 already known, 0 too old, 2 unreadable", "cut.yaml: it is cut off", "missing.yaml: no such file")
	expect(t, command("runtrail", "import", "--server", s.URL, "reports/churn.yaml.gz"), 0, "0 stored, 1 already known")

	const query = "SELECT certname, plugins_restored AS n FROM runs ORDER BY certname"
	expect(t, command("runtrail", "sql", "--server", s.URL, query), 0, "certname            n\napp02.example.test  263\n")
	expect(t, command("runtrail", "sql", "--server", s.URL, "--format=csv", query), 0, "certname,n\napp02.example.test,263\n")
	expect(t, command("runtrail", "sql", "--server", s.URL, "--format=jsonl", query), 0, `{"certname":"app02.example.test","n":263}`)
	expect(t, command("runtrail", "sql", "--server", s.URL, "SELECT nothing"), 1, "UNKNOWN_IDENTIFIER")
	expect(t, command("runtrail", "retire", "--server", s.URL, "nobody", "web01.example.test"), 1, "No runs of nobody")
	expect(t, command("runtrail", "serve", "--data", data), 1, "in use by another runtrail serve")

	checkDraining(t, s)
	checkNewerDataIsLeftAlone(t, data)
	expect(t, command("runtrail", "sql", "--server", s.URL, query), 1, "check that runtrail serve is running")
	s = serve(t, data, "--config", testenv.WriteFile(t, "runtrail.yaml", "short-lived: [app*, role=ci]\n"))
	s.WaitFor(t, query, "app02.example.test 263", "node7 0", "web01.example.test 0")
	s.Expect(t, "SELECT health, short_lived FROM node_health WHERE certname != 'node7' ORDER BY certname", "degraded true", "retired false")
}

func TestTheEmbeddedClickHouseHangsAndIsRestarted(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), "--rules-interval=1s", "--rules", testenv.WriteFile(t, "rules.yaml", "rules: [{name: Own, above: 1, sql: SELECT 1 AS value}]"))
	s.Store(t, samples.Report(t, "churn.yaml.gz"))
	listRuns := func() testenv.Answer { return testenv.Do(t, http.MethodGet, s.URL+"/api/v1/runs", "") }
	expectAnswer(t, listRuns(), http.StatusOK)         // It leaves connections open, which no dial timeout will end.
	engine, _ := os.FindProcess(engineOf(t, s.daemon)) // Which cannot fail on Linux.
	t.Cleanup(func() { _ = engine.Kill() })
	_ = engine.Signal(syscall.SIGSTOP)
	expectAnswer(t, listRuns(), http.StatusServiceUnavailable, "ClickHouse does not answer")
	s.output.WaitFor(t, "rule=IngestStalled state=firing")
	if strings.Contains(s.output.String(), "RuleFailing") {
		t.Error("a hung ClickHouse has an alert for each rule")
	}
	if engine.Kill() != nil {
		t.Fatal("cannot kill the engine")
	}

	if _, err := s.Report(t.Context(), samples.Text(t, "reports/changed.yaml")); err != nil {
		t.Fatal(err)
	}
	s.output.WaitFor(t, "starting it again")
	s.WaitUntilDrained(t)
	testenv.Eventually(t, "SQL works again", func() bool {
		_, err := s.SQL(t.Context(), "SELECT 1")
		return err == nil
	})
	s.Expect(t, "SELECT count() FROM runs", "2")
}

func TestTheShipperHoldsNoServerCode(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "../cmd/runtrail-shipper")
	packages := expect(t, list, 0, "nats.go/jetstream")
	for _, unwanted := range []string{"nats-server", "clickhouse", "labstack", "internal/diagnose\n"} {
		if strings.Contains(packages, unwanted) {
			t.Errorf("the shipper links %s", unwanted)
		}
	}
}
