package server_test

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestTheNativeProtocolServesAsHTTPDoes(t *testing.T) {
	address := testenv.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: t.TempDir(), NativePort: port, Log: testenv.Log(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(engine.Close)
	native := func(overHTTP string) string {
		parsed, _ := url.Parse(overHTTP)
		parsed.Scheme, parsed.Host = "clickhouse", address
		return parsed.String()
	}
	s := testenv.Start(t, func(c *server.Config) {
		c.ClickHouseURL, c.ClickHouseReaderURL = native(engine.WriterURL("runtrail")), native(engine.ReaderURL("runtrail"))
	})
	report := samples.Report(t, "churn.yaml.gz")
	s.Store(t, report)

	s.Expect(t, "SELECT plugins_restored FROM runs", "263")
	for path, want := range map[string]string{
		"/?range=all": "8.1 s", "/findings?range=all": "403", "/nodes": "degraded", "/nodes/" + report.Certname: "8.1 s",
		"/runs?text=403": "8.1 s", "/runs/" + report.ID().String(): "263 plugins", "/change-window?since=2020-01-01": "in time",
		"/metrics": "runtrail_store_up 1",
	} {
		if page := testenv.Get(t, s.URL+path); !strings.Contains(page, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestWithoutAReaderSQLNamesTheFlag(t *testing.T) {
	s := testenv.Start(t, func(c *server.Config) { c.ClickHouseReaderURL = "" })
	if _, err := s.SQL(t.Context(), "SELECT 1"); err == nil || !strings.Contains(err.Error(), "--clickhouse-reader") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	fails := func(want string, adjust func(*server.Config)) {
		t.Helper()
		config := server.Config{DataDir: t.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", Log: testenv.Log(t)}
		adjust(&config)
		s, err := server.Start(t.Context(), config)
		if err == nil {
			s.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
	fails("choose another with --listen", func(c *server.Config) { c.Listen = taken.Addr().String() })
	fails("--nats-listen", func(c *server.Config) { c.NATSListen = taken.Addr().String() })
	fails("--data", func(c *server.Config) { c.DataDir = samples.Path("README.md") })
	fails("check --nats", func(c *server.Config) { c.NATS.URL = "nats://a:hunter2@" + testenv.FreeAddress(t) })
	fails("--nats must look like", func(c *server.Config) { c.NATS.URL = "nats://a:1/hunter2@" + testenv.FreeAddress(t) })
	writer, _ := testenv.Database(t)
	_, engine, _ := strings.Cut(writer, "@")
	fails("Authentication failed", func(c *server.Config) { c.ClickHouseURL = "http://writer:hunter2@" + engine })
	fails("percent-encoded", func(c *server.Config) { c.ClickHouseURL = "http://localhost:1/hunter2@" + engine })
	fails("must look like", func(c *server.Config) { c.ClickHouseURL = "a:hunter2@localhost" })
	fails("--webhook must be a URL", func(c *server.Config) { c.Alerts.Webhook = "a:hunter2@localhost" })
	fails("read the rules", func(c *server.Config) { c.Alerts.File = samples.Path("missing.yaml") })
	fails("OTEL_EXPORTER_OTLP_ENDPOINT", func(c *server.Config) { c.TraceRuns = true })
	fails("--clickhouse-library", func(c *server.Config) { c.ClickHouseLibrary = samples.Path("missing.so") })
	fails("load ", func(c *server.Config) { c.ClickHouseLibrary = samples.Path("README.md") })
}

func TestWhileAShardIsDownRunsWaitAndPagesSaySo(t *testing.T) {
	writer, reader, stopSecond := testenv.OwnShards(t)
	log := testenv.NewOutput(t)
	s := testenv.Start(t, func(c *server.Config) {
		c.ClickHouseURL, c.ClickHouseReaderURL, c.Layout.Cluster, c.Log = writer, reader, testenv.ClusterName, log.Logger()
	})
	stopSecond()
	for _, node := range []string{"a", "b", "c", "d"} { // Some for each shard.
		if _, err := s.Report(t.Context(), testenv.ReportWithSecrets(t, node)); err != nil {
			t.Fatal(err)
		}
	}
	log.WaitFor(t, "cannot store runs; they wait in the queue")
	for _, path := range []string{"/readyz", "/nodes"} {
		if page := testenv.Do(t, http.MethodGet, s.URL+path, ""); page.Status != http.StatusServiceUnavailable || !strings.Contains(page.Body, "ClickHouse") {
			t.Errorf("%s: %d %s", path, page.Status, page.Body)
		}
	}
	if page := testenv.Get(t, s.URL+"/api/v1/delivery"); strings.Contains(page, `"queued_messages":0`) || !strings.Contains(page, `"set_aside_messages":0`) {
		t.Errorf("the runs do not wait: %s", page)
	}
}
