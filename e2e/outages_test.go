package e2e_test

import (
	"bufio"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/runtrail/runtrail/internal/testenv"
)

func postRun(t *testing.T, site string, n int) testenv.Answer {
	t.Helper()
	return testenv.Do(t, http.MethodPost, site+"/reports", string(testenv.YAML(t, numberedRun(n))))
}

func expectAnswer(t *testing.T, got testenv.Answer, status int, texts ...string) {
	t.Helper()
	if got.Status != status {
		t.Errorf("got %d, want %d: %.500s", got.Status, status, got.Body)
	}
	expectText(t, got.Body, texts...)
}

func TestReportsAreTakenWhileClickHouseIsDown(t *testing.T) {
	t.Parallel()
	writer, reader := testenv.Database(t)
	toClickHouse, listen := newProxy(t, hostOf(writer)), testenv.FreeAddress(t)
	password, _, _ := strings.Cut(strings.TrimPrefix(writer, "http://writer:"), "@")
	site, secret := "http://"+listen, testenv.WriteFile(t, "url", toClickHouse.inPlaceOf(writer)+"\r\n")
	var shown string
	page := func(path string) testenv.Answer {
		got := testenv.Do(t, http.MethodGet, site+path, "")
		shown += got.Body
		return got
	}

	mend := toClickHouse.cut("")
	d := start(t, "RUNTRAIL_CLICKHOUSE_READER="+reader, "runtrail", "serve", "--data", t.TempDir(), "--listen", listen, "--nats-listen=127.0.0.1:0",
		"--retention=0", "--rules-interval=0", "--clickhouse", "@"+secret)
	d.output.WaitFor(t, "waiting for ClickHouse")
	expectAnswer(t, postRun(t, site, 0), http.StatusAccepted)
	expectAnswer(t, page("/"), http.StatusServiceUnavailable, "ClickHouse does not answer", "connection refused")
	expectAnswer(t, page("/readyz"), http.StatusServiceUnavailable)
	mend()
	s := testenv.Connect(t, d.printed(t, "Dashboard"))
	s.NATSURL = d.printed(t, "Shippers")
	s.WaitFor(t, "SELECT count() FROM runs", "1")

	for i, fault := range []func(string) func(){toClickHouse.cut, toClickHouse.stall} {
		s.WaitUntilDrained(t)
		mend := fault("upstream")
		expectAnswer(t, postRun(t, site, i+1), http.StatusAccepted)
		expectAnswer(t, page("/"), http.StatusServiceUnavailable, "ClickHouse does not answer", "wait in the queue")
		expectAnswer(t, page("/delivery"), http.StatusOK, "ClickHouse does not answer", "The queue holds 1 message")
		mend()
		s.WaitFor(t, "SELECT count() FROM runs", fmt.Sprint(i+2))
	}
	if strings.Contains(shown+d.output.String(), password) || strings.Contains(d.output.String(), "ps shows") {
		t.Error("a page or the log has the password, or warns of one that is in a file")
	}
}

func TestAFullDiskPushesBack(t *testing.T) {
	t.Parallel()
	disk := testenv.NewDisk(t, "64m")
	s := serve(t, string(disk))
	free, taken := disk.Fill(t), 0
	testenv.Eventually(t, "a report is refused", func() bool {
		got := postRun(t, s.URL, taken)
		if got.Status == http.StatusAccepted { // Until the last block of the queue's file is full.
			taken++
			return false
		}
		expectAnswer(t, got, http.StatusServiceUnavailable, "no space left on device")
		return true
	})
	s.output.WaitFor(t, "the embedded NATS cannot write")
	expectAnswer(t, testenv.Do(t, http.MethodGet, s.URL+"/readyz", ""), http.StatusServiceUnavailable)
	expectText(t, get(t, s.URL+"/delivery"), "no space left on device")

	free()
	testenv.Eventually(t, "reports are taken again", func() bool { return postRun(t, s.URL, taken).Status == http.StatusAccepted })
	s.WaitFor(t, "SELECT count() FROM runs", fmt.Sprint(taken+1))
	expectNumberedRuns(t, s.Runtrail, taken+1)
}

// checkDraining stops the server halfway through a report of the node "node7".
func checkDraining(t *testing.T, s served) {
	report := testenv.YAML(t, numberedRun(7))
	conn, err := net.Dial("tcp", hostOf(s.URL))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	answers := bufio.NewReader(conn)
	next := func(want int) {
		t.Helper()
		response, err := http.ReadResponse(answers, nil)
		if err != nil || response.StatusCode != want {
			t.Fatalf("got %v, %v; want %d", response, err, want)
		}
		_ = response.Body.Close()
	}
	fmt.Fprintf(conn, "POST /reports HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(report))
	next(http.StatusContinue)
	_ = s.Process.Signal(syscall.SIGTERM)
	testenv.Eventually(t, "it takes no new connection", func() bool {
		late, err := net.Dial("tcp", hostOf(s.URL))
		return err != nil || late.Close() != nil
	})
	_, _ = conn.Write(report)
	next(http.StatusAccepted)
	if err := s.wait(); err != nil {
		t.Errorf("SIGTERM: %v", err)
	}
}

func checkNewerDataIsLeftAlone(t *testing.T, data string) {
	version := filepath.Join(data, "version")
	before, _ := os.ReadFile(version)
	defer func() { _ = os.WriteFile(version, before, 0o600) }()
	_ = os.WriteFile(version, []byte("2\n"), 0o600)
	listing := func() string {
		var files strings.Builder
		testenv.Walk(data, func(path string, info fs.FileInfo) { fmt.Fprintln(&files, path, info.ModTime()) })
		return files.String()
	}
	untouched := listing()
	expect(t, command("runtrail", "serve", "--data", data, "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"), 1, "run the newer release")
	if listing() != untouched {
		t.Error("the refused folder has changed")
	}
}
