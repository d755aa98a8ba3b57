package e2e_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	tracesv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	spansv1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

// collector receives OTLP by HTTP and by gRPC.
type collector struct {
	tracesv1.UnimplementedTraceServiceServer
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []span
	// metrics has the requests' bodies, in which the instruments' names are plain text.
	metrics string
}

type span struct {
	*spansv1.Span
	service string
}

func (s span) trace() string { return hex.EncodeToString(s.TraceId) }

// has looks for whole words, or a status of 400 would be found in the port 40013.
func (s span) has(text string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(text) + `\b`).MatchString(fmt.Sprint(s.Attributes))
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	byHTTP := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if request := new(tracesv1.ExportTraceServiceRequest); r.URL.Path == "/v1/traces" && proto.Unmarshal(body, request) == nil {
			_, _ = c.Export(r.Context(), request)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.metrics += string(body)
	}))
	t.Cleanup(byHTTP.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	byGRPC := grpc.NewServer()
	tracesv1.RegisterTraceServiceServer(byGRPC, c)
	go func() { _ = byGRPC.Serve(listener) }()
	t.Cleanup(byGRPC.Stop)
	c.httpURL, c.grpcURL = byHTTP.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) Export(_ context.Context, request *tracesv1.ExportTraceServiceRequest) (*tracesv1.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, of := range request.ResourceSpans {
		var service string
		for _, attribute := range of.Resource.Attributes {
			if attribute.Key == "service.name" {
				service = attribute.Value.GetStringValue()
			}
		}
		for _, scope := range of.ScopeSpans {
			for _, one := range scope.Spans {
				c.spans = append(c.spans, span{one, service})
			}
		}
	}
	return &tracesv1.ExportTraceServiceResponse{}, nil
}

func (c *collector) all() []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// await returns the first span of that name that has the text in an attribute.
func (c *collector) await(t *testing.T, name, text string) (found span) {
	t.Helper()
	testenv.Eventually(t, "there is a span "+name+" with "+text, func() bool {
		all := c.all()
		i := slices.IndexFunc(all, func(s span) bool { return s.Name == name && s.has(text) })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}

// tree has a line for the span and each below it, in the order of their starts.
func (c *collector) tree(root span, indent string) []string {
	lines := []string{fmt.Sprintf("%s%s: %s (%s)", indent, root.service, root.Name, strings.TrimPrefix(root.Kind.String(), "SPAN_KIND_"))}
	children := slices.DeleteFunc(c.all(), func(s span) bool { return s.trace() != root.trace() || !slices.Equal(s.ParentSpanId, root.SpanId) })
	slices.SortStableFunc(children, func(a, b span) int { return int(a.StartTimeUnixNano - b.StartTimeUnixNano) })
	for _, child := range children {
		lines = append(lines, c.tree(child, indent+"  ")...)
	}
	return lines
}

func (c *collector) expectTree(t *testing.T, root span, want ...string) {
	t.Helper()
	testenv.Eventually(t, "the trace of "+root.Name+" is whole", func() bool { return len(c.tree(root, "")) >= len(want) })
	if diff := cmp.Diff(want, c.tree(root, "")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestATraceFollowsAReportAcrossBothProcesses(t *testing.T) {
	c := newCollector(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.httpURL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "3000")
	s := serve(t, t.TempDir(), "--trace-runs")
	shipper := func(source, path string, variables ...string) []string {
		return append(variables, "runtrail-shipper", "--nats", s.NATSURL, "--spool", t.TempDir(), source, path)
	}
	shipOnce := func(variables ...string) string {
		return expect(t, command(append(shipper("--report", "reports/apply.yaml", variables...), "--once")...), 0, "sent")
	}

	onNode := start(t, shipper("--report", "reports/churn.yaml.gz", "RUNTRAIL_HEARTBEAT=0",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_ENDPOINT="+c.grpcURL)...)
	created := c.await(t, "create", "app02.example.test")
	onNode.output.WaitFor(t, "trace_id="+created.trace())
	c.expectTree(t, created,
		"runtrail-shipper: create (PRODUCER)",
		"  runtrail-shipper: send runs.node.{certname} (CLIENT)",
		"  runtrail: process runs.node.{certname} (CONSUMER)",
		"    runtrail: store (INTERNAL)",
		"      runtrail: INSERT stored_findings (CLIENT)",
		"      runtrail: INSERT stored_runs (CLIENT)")

	puppetRun := c.await(t, "puppet run", "app02.example.test")
	c.expectTree(t, puppetRun,
		"puppet-agent: puppet run (INTERNAL)",
		"  puppet-agent: plugin churn (INTERNAL)",
		"  puppet-agent: purge plugins (INTERNAL)",
		"  puppet-agent: download plugins (INTERNAL)",
		"  puppet-agent: retrieve catalog (INTERNAL)",
		"  puppet-agent: apply catalog (INTERNAL)")
	churn := c.await(t, "plugin churn", "263")
	lasted := time.Duration(churn.EndTimeUnixNano - churn.StartTimeUnixNano).Round(100 * time.Millisecond)
	if began := samples.Report(t, "churn.yaml.gz").StartedAt; int64(puppetRun.StartTimeUnixNano) != began.UnixNano() || lasted != 8100*time.Millisecond {
		t.Errorf("the run began at %d, and its churn lasted %v", puppetRun.StartTimeUnixNano, lasted)
	}

	if _, err := s.Report(t.Context(), samples.Text(t, "reports/changed.yaml")); err != nil {
		t.Fatal(err)
	}
	c.expectTree(t, c.await(t, "POST /reports", "202"),
		"runtrail: POST /reports (SERVER)",
		"  runtrail: send runs.relay (CLIENT)",
		"  runtrail: process runs.relay (CONSUMER)",
		"    runtrail: store (INTERNAL)",
		"      runtrail: INSERT stored_runs (CLIENT)")
	_, _ = s.Report(t.Context(), []byte("not a report"))
	s.output.WaitFor(t, "trace_id="+c.await(t, "POST /reports", "400").trace())

	start(t, shipper("--reports-dir", twoReports(t))...)
	first, second := c.await(t, "process runs.relay", "first01"), c.await(t, "process runs.relay", "second01")
	if second.trace() != c.await(t, "create", "second01").trace() || len(second.Links) != 1 || !slices.Equal(second.Links[0].TraceId, first.TraceId) {
		t.Errorf("the second run of a batch has the links %v, and the first the trace %s", second.Links, first.trace())
	}

	testenv.Eventually(t, "the metrics are exported", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return strings.Contains(c.metrics, "runtrail.nodes.with_finding") && strings.Contains(c.metrics, "db.client.operation.duration")
	})

	// A collector that takes connections and never answers.
	dead, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer dead.Close()
	expectText(t, shipOnce("OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000",
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://"+dead.Addr().String()), "telemetry is being lost")
	for _, off := range []string{"OTEL_EXPORTER_OTLP_ENDPOINT=", "OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"} {
		if log := shipOnce(off); strings.Contains(log, "trace_id") || strings.Contains(log, "telemetry") {
			t.Errorf("with %s: %s", off, log)
		}
	}
	if err := s.stop(syscall.SIGTERM); err != nil {
		t.Errorf("SIGTERM: %v", err)
	}
}

// twoReports returns a server's reportdir.
func twoReports(t *testing.T) string {
	t.Helper()
	tree := fstest.MapFS{}
	for _, node := range []string{"first01", "second01"} {
		tree[node+"/202612251200.yaml"] = &fstest.MapFile{Data: bytes.ReplaceAll(samples.Text(t, "reports/changed.yaml"), []byte("web01"), []byte(node))}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, tree); err != nil {
		t.Fatal(err)
	}
	return dir
}
