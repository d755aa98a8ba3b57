package e2e_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

const always = "since = '2020-01-01 00:00:00', until = '2100-01-01 00:00:00'"

// Three NATS servers, two shards, and two copies each of ingest and web. One of each is killed, but for the shards.
func TestAClusterFindsWhatOneMachineDoes(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	accepted := testenv.WriteFile(t, "accepted.yaml", "accepted: [{match: {kind: fallback, cause: forbidden}, reason: known, expires: 2099-01-01}]")
	alone := testenv.Start(t, func(c *server.Config) {
		c.AcceptedFile, c.Policy.ShortLived = accepted, []policy.Match{{"certname": "web*"}}
	})
	records := recordFleet(t, alone)

	nats, natsServers := startNATSCluster(t)
	writer, reader := testenv.Shards(t)
	role := func(name string, flags ...string) []string {
		return append([]string{"RUNTRAIL_NATS=" + nats, "RUNTRAIL_NATS_REPLICAS=3", "RUNTRAIL_CLICKHOUSE=" + writer, "runtrail", name}, flags...)
	}
	expect(t, command(role("ingest")...), 1, "run runtrail migrate")
	expect(t, command(role("migrate", "--clickhouse-cluster", testenv.ClusterName)...), 0, "for --clickhouse-cluster runs")
	workers := []*daemon{start(t, role("ingest")...), start(t, role("ingest")...)}

	var notified atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if message, _ := io.ReadAll(r.Body); bytes.Contains(message, []byte(`"alertname":"Always"`)) {
			notified.Add(1)
		}
	}))
	t.Cleanup(hook.Close)
	web := role("web", "--listen=127.0.0.1:0", "--clickhouse-reader", reader, "--webhook", hook.URL, "--rules-interval=5s",
		"--accepted", accepted, "--short-lived=web*",
		"--rules", testenv.WriteFile(t, "rules.yaml", "rules: [{name: Always, above: 0, sql: SELECT 1 AS value}]"))
	leader := start(t, web...)
	testenv.Eventually(t, "the alert is sent", func() bool { return notified.Load() > 0 })
	follower := start(t, web...)
	cluster := testenv.Connect(t, follower.printed(t, "Dashboard"))
	cluster.NATSURL = nats
	testenv.Eventually(t, "the other copy shows the alert, and that it was sent", func() bool {
		receivers := testenv.GetJSON[alert.Status](t, cluster.URL+"/api/v1/alerts").Receivers
		return strings.Contains(get(t, cluster.URL+"/alerts"), "1 alert firing") && receivers[0].NotifiedAt != nil
	})
	_ = leader.stop(syscall.SIGKILL)

	q := cluster.Queue(t)
	sendAll(t, q, records[:len(records)/2])
	stream, err := q.Stream(t.Context(), "RUNTRAIL")
	if err != nil || stream.CachedInfo().Config.Replicas != 3 {
		t.Fatalf("the stream has not 3 replicas (%v)", err)
	}
	var sending sync.WaitGroup
	sending.Go(func() { sendAll(t, q, records[len(records)/2:]) })
	_ = workers[0].stop(syscall.SIGKILL)
	_ = natsServers[stream.CachedInfo().Cluster.Leader].stop(syscall.SIGKILL)
	sending.Wait()

	cluster.WaitUntilDrained(t)
	if err := cluster.Finish(t.Context(), time.Time{}); err != nil {
		t.Fatal(err)
	}
	if err := workers[1].stop(syscall.SIGTERM); err != nil {
		t.Errorf("the other worker: %v", err)
	}
	expectTheSame(t, alone, cluster)
	cluster.Expect(t, "SELECT countIf(short_lived) > 0, countIf(notEmpty(accepted)) > 0 FROM node_health", "1 1")
	for _, shard := range []string{writer, testenv.SecondShard(writer)} {
		testenv.Exec(t, shard, "SELECT throwIf(uniqExact(certname) < 5 OR uniqExact(cityHash64(certname) % 2) > 1) FROM stored_runs_shard")
	}
	churned := cluster.Rows(t, "SELECT run_id FROM run_findings("+always+") WHERE kind = 'plugin_churn' AND detail = 'across runs' LIMIT 1")[0]
	for _, path := range []string{"/", "/findings", "/nodes", "/nodes/" + churned[26:], "/runs?text=403", "/runs/" + churned, "/change-window"} {
		if page := testenv.Do(t, http.MethodGet, cluster.URL+path, ""); page.Status != http.StatusOK {
			t.Errorf("%s: %d %.2000s", path, page.Status, page.Body)
		}
	}
	expectText(t, get(t, cluster.URL+"/metrics"), "runtrail_store_up 1")

	follower.output.WaitFor(t, "this copy now evaluates the rules")
	if err := follower.stop(syscall.SIGTERM); err != nil || notified.Load() != 1 {
		t.Errorf("the alert was sent %d times (%v)", notified.Load(), err)
	}
}

func expectTheSame(t *testing.T, want, got *testenv.Runtrail) {
	t.Helper()
	for _, query := range []string{
		"SELECT count(), uniqExact(run_id), sum(cityHash64(formatRow('TSV', * EXCEPT (received_at, ended_at, timings), mapSort(timings)))) FROM runs",
		"SELECT count(), sum(cityHash64(formatRow('TSV', *))) FROM run_logs",
		"SELECT count(), sum(cityHash64(formatRow('TSV', *))) FROM run_events",
		"SELECT kind, count(), sum(cityHash64(run_id, subject, problem_id, detail, other_run_id)) FROM run_problems GROUP BY kind ORDER BY kind",
		"SELECT kind, certname, runs, state FROM findings(" + always + ") ORDER BY kind, certname",
		"SELECT certname, health, environment, runs, last_run_id, labels, short_lived, accepted FROM node_health ORDER BY certname",
	} {
		got.Expect(t, query, want.Rows(t, query)...)
	}
}

// recordFleet has a server import a simulated fleet, and returns what it got.
func recordFleet(t *testing.T, s *testenv.Runtrail) []queue.Record {
	t.Helper()
	tap := &importTap{host: strings.TrimPrefix(s.URL, "http://")}
	fleet, client := fleetsim.New(40, 2), api.NewLocalClient(tap)
	if err := cmp.Or(fleet.SendLatest(t.Context(), client), fleet.SendOlder(t.Context(), client, func() {})); err != nil {
		t.Fatal(err)
	}
	records, err := tap.batches.Decode()
	if err != nil {
		t.Fatal(err)
	}
	if kinds := s.Rows(t, "SELECT DISTINCT kind FROM findings("+always+")"); len(kinds) < 10 {
		t.Fatalf("the fleet shows only %v", kinds)
	}
	return records
}

type importTap struct {
	host    string
	mu      sync.Mutex
	batches queue.Batch
}

func (tap *importTap) RoundTrip(request *http.Request) (*http.Response, error) {
	if body, _ := request.GetBody(); request.URL.Path == api.ImportPath {
		batch, _ := io.ReadAll(body) // It is in memory.
		tap.mu.Lock()
		tap.batches = append(tap.batches, batch...)
		tap.mu.Unlock()
	}
	request.URL.Host = tap.host
	return http.DefaultTransport.RoundTrip(request)
}

// sendAll sends each message until it is acknowledged, as a shipper does.
func sendAll(t *testing.T, q *queue.Queue, records []queue.Record) {
	for some := range slices.Chunk(records, 10) {
		batch, err := queue.Encode(some...)
		if err != nil {
			t.Error(err)
		}
		testenv.Eventually(t, fmt.Sprint("NATS takes ", some[0].Certname()), func() bool {
			soon, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			return q.Send(soon, queue.RelaySubject, batch) == nil
		})
	}
}
