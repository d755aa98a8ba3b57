package e2e_test

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

const leakingReport = "secrets/leaks.yaml.gz"

var leak = regexp.MustCompile(`.{0,60}leak\d\dx`)

func expectNoLeak(t *testing.T, where, text string) {
	t.Helper()
	if !strings.Contains(text, "[redacted]") {
		t.Errorf("%s does not have the run: %.300s", where, text)
	}
	if found := leak.FindAllString(text, 3); found != nil {
		t.Errorf("%s has %q", where, found)
	}
}

func filesBelow(dir string) string {
	var text strings.Builder
	testenv.Walk(dir, func(path string, _ fs.FileInfo) { text.WriteString(testenv.Unpacked(path)) })
	return text.String()
}

func allRows(t *testing.T, s served) string {
	var rows []string
	for _, table := range []string{"stored_runs", "stored_findings", "stored_nodes"} {
		rows = append(rows, s.Rows(t, "SELECT * FROM "+table)...)
	}
	return strings.Join(rows, "\n")
}

func TestByDefaultNoSecretGetsPastTheFirstHop(t *testing.T) {
	t.Parallel()
	data, spool, told := t.TempDir(), t.TempDir(), testenv.NewOutput(t)
	ship := func(url string) *exec.Cmd {
		return command("runtrail-shipper", "--once", "--heartbeat=0", "--nats", url, "--spool", spool, "--report", leakingReport)
	}
	expect(t, ship(testenv.FreeAddress(t)), 1)
	expectNoLeak(t, "the spool", filesBelow(spool))

	s := serve(t, data, "--no-ingest")
	expect(t, ship(s.NATSURL), 0)
	if _, err := s.Report(t.Context(), testenv.YAML(t, testenv.LeakingRun(t))); err != nil {
		t.Fatal(err)
	}
	expectNoLeak(t, "the queue", filesBelow(data+"/nats"))
	_ = s.stop(os.Interrupt)

	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(told, r.Body) }))
	defer hook.Close()
	rules := testenv.WriteFile(t, "rules.yaml", `rules: [{name: Errors, sql: "SELECT message, count() AS value FROM run_problems GROUP BY message", above: 0}]`)
	s = serve(t, data, "--rules", rules, "--rules-interval=1s", "--webhook", hook.URL)
	s.WaitFor(t, "SELECT runs FROM nodes", "1")
	expectNoLeak(t, "SQL", allRows(t, s))
	for _, path := range []string{"/findings?range=all", "/nodes/web01.example.test", "/runs/" + s.Rows(t, "SELECT run_id FROM runs")[0]} {
		expectNoLeak(t, path, get(t, s.URL+path))
	}
	told.WaitFor(t, "--password=")
	expectNoLeak(t, "the webhook", told.String())
}

func TestScrubAndEraseAskFirst(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := serve(t, data, "--keep-secrets", "--keep-diffs")
	expect(t, command("runtrail", "import", "--server", s.URL, leakingReport), 0)
	_ = s.stop(os.Interrupt)
	s = serve(t, data)
	answering := func(answer string, args ...string) *exec.Cmd {
		cmd := command(append([]string{"RUNTRAIL_SERVER=" + s.URL, "runtrail"}, args...)...)
		cmd.Stdin = strings.NewReader(answer)
		return cmd
	}

	expect(t, answering("", "scrub", "--redact", "(hunter2"), 1, "pattern 1: it is not a regular expression")
	expectNoLeak(t, "the question", expect(t, answering("n\n", "scrub"), 1, "This will change 1 run, of 1 node: web01.example.test.", "nothing was changed"))
	if !leak.MatchString(allRows(t, s)) {
		t.Error("the secrets are gone unasked")
	}
	expect(t, answering("y\n", "scrub"), 0, "Scrubbed 1 run.")
	expectNoLeak(t, "SQL", allRows(t, s))

	expect(t, answering("", "erase", "nobody"), 1, "No runs or labels of nobody")
	expect(t, answering("", "erase", "web01.example.test"), 1, "This will erase 1 run", "give --yes")
	expect(t, answering("", "erase", "--yes", "web01.example.test"), 0, "Erased 1 run.")
	if left := allRows(t, s) + filesBelow(data); strings.Contains(left, "web01.example.test") {
		t.Error("the node's name is left in the store or the data folder")
	}
	expect(t, answering("", "erase", "web01.example.test"), 0, "since an earlier erase", "Done.")
}
