package e2e_test

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

var largeClients = flag.Int("large.clients", 8, "how many clients post a large report at once")

func largeReport(t *testing.T, resources, pluginLines int) []byte {
	return samples.Enlarged(samples.Text(t, "reports/changed.yaml"), resources, pluginLines)
}

func TestClientsBeyondTheLimitOnOpenFilesLeaveTheServerServing(t *testing.T) {
	t.Parallel()
	flags := []string{"--data", t.TempDir(), "--listen", testenv.FreeAddress(t), "--nats-listen", testenv.FreeAddress(t)}
	d := launch(t, exec.Command("sh", append([]string{"-c", `ulimit -n 1024 && exec "$0" serve --retention=0 "$@"`, filepath.Join(binDir, "runtrail")}, flags...)...))
	s := testenv.Connect(t, d.printed(t, "Dashboard"))
	var (
		shippers  sync.WaitGroup
		connected atomic.Int32
	)
	for range 2000 {
		shippers.Go(func() {
			if shipper, err := nats.Connect("nats://"+flags[5], nats.NoReconnect(), nats.Timeout(time.Minute)); err == nil {
				connected.Add(1)
				t.Cleanup(shipper.Close)
			}
		})
	}
	if shippers.Wait(); connected.Load() != 512 {
		t.Errorf("%d got in", connected.Load())
	}
	for range 1200 { // Each would keep its connection.
		browser := &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}
		t.Cleanup(browser.CloseIdleConnections)
		answer, err := browser.Head(s.URL + "/healthz")
		if err != nil {
			t.Fatal(err)
		}
		_ = answer.Body.Close()
	}
	if _, err := s.Report(t.Context(), samples.Text(t, "reports/quiet.yaml")); err != nil {
		t.Error(err)
	}
	s.WaitFor(t, "SELECT count() FROM nodes", "1")
	const named = "may open only 1,024 files"
	d.output.WaitFor(t, named)
	expect(t, command(append([]string{"runtrail", "doctor"}, flags...)...), 1, named)
	if page := testenv.Get(t, s.URL+"/delivery"); !strings.Contains(page, named) || strings.Contains(page, "Nothing is held up") {
		t.Errorf("Delivery says:\n%s", page)
	}
	expectText(t, testenv.Get(t, s.URL+"/metrics"), "\nruntrail_shippers_turned_away 1\n")
	if strings.Contains(d.output.String(), "write error") {
		t.Error("the queue ran out of files")
	}
}

func TestLargeReportsGoThroughWholeInBoundedMemory(t *testing.T) {
	t.Parallel()
	s, kinds := serve(t, t.TempDir()), [][]byte{largeReport(t, 20_000, 0), largeReport(t, 0, 50_000)}
	var clients sync.WaitGroup
	for i := range *largeClients {
		clients.Go(func() {
			if _, err := s.Report(t.Context(), bytes.Replace(kinds[i%2], []byte("host: web01"), fmt.Append(nil, "host: web", i), 1)); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	expect(t, command("runtrail-shipper", "--once", "--nats", s.NATSURL, "--spool", t.TempDir(), "--report", testenv.WriteFile(t, "r.yaml", string(largeReport(t, 20_000, 50_000)))), 0)
	s.WaitUntilDrained(t)

	each := *largeClients/2 + 1
	s.Expect(t, "SELECT count(), countIf(plugins_added = 50000), (SELECT countIf(message = 'large') FROM run_events) FROM runs",
		fmt.Sprint(*largeClients+1, each, each*2000))
	// Without turns, or read as whole trees, they would take a gigabyte and more.
	peak := peakMemory(t, s.daemon)
	if t.Logf("reports of %d and %d MB took the server to %d MiB", len(kinds[0])/1e6, len(kinds[1])/1e6, peak); peak > 900 {
		t.Error("that is too much")
	}
}
