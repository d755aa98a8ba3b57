// Package telemetry sets up OpenTelemetry's traces from the standard OTEL_* variables.
// Without them nothing is recorded and nothing is sent.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"golang.org/x/time/rate"
)

// Scope names Runtrail's own instruments and spans.
const Scope = "github.com/runtrail/runtrail"

// flushTimeout is all that a dead collector can add to a process's end.
const flushTimeout = time.Second

// Protocol is a way to reach a collector.
type Protocol int

// The protocols. Off means that none is set up.
const (
	Off Protocol = iota
	HTTP
	GRPC
)

// ProtocolFor reads the variables of a signal, TRACES or METRICS. A value that cannot be
// followed is logged and not refused, since a site often sets these for all of its programs.
func ProtocolFor(signal string, log *slog.Logger) Protocol {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+signal+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch exporter := strings.ToLower(os.Getenv("OTEL_" + signal + "_EXPORTER")); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && setting("ENDPOINT") == "":
		return Off
	case exporter != "" && !strings.Contains(exporter, "otlp"):
		log.Warn("exporting nothing: the only exporter is otlp", "OTEL_"+signal+"_EXPORTER", exporter)
		return Off
	}
	switch protocol := strings.ToLower(setting("PROTOCOL")); protocol {
	case "grpc":
		return GRPC
	case "", "http/protobuf":
	default:
		log.Warn("exporting by http/protobuf: the only other protocol is grpc", "OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
	}
	return HTTP
}

// Resource describes this process, unless the variables say otherwise.
func Resource(ctx context.Context, service string) *resource.Resource {
	described, err := resource.New(ctx,
		resource.WithAttributes(semconv.ServiceName(service)), resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil { // What could be read is still of use.
		otel.Handle(err)
	}
	return described
}

// NewTracerProvider returns nil if traces are off. It exports in the background, and
// drops spans instead of waiting for the collector.
func NewTracerProvider(ctx context.Context, log *slog.Logger, options ...sdktrace.TracerProviderOption) (*sdktrace.TracerProvider, error) {
	var (
		exporter sdktrace.SpanExporter
		err      error
	)
	switch ProtocolFor("TRACES", log) {
	case Off:
		return nil, nil
	case HTTP:
		exporter, err = otlptracehttp.New(ctx)
	case GRPC:
		exporter, err = otlptracegrpc.New(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("set up traces from the OTEL_* variables: %w", err)
	}
	return sdktrace.NewTracerProvider(append(options, sdktrace.WithBatcher(exporter))...), nil
}

// Start turns on the process's traces. Stop sends those that wait.
func Start(ctx context.Context, service string, log *slog.Logger) (stop func(), err error) {
	sometimes := rate.Sometimes{Interval: 10 * time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		sometimes.Do(func() { log.Warn("telemetry is being lost", "error", err) })
	}))
	provider, err := NewTracerProvider(ctx, log, sdktrace.WithResource(Resource(ctx, service)))
	if provider == nil {
		return func() {}, err
	}
	otel.SetTracerProvider(provider)
	return func() { Flush(provider.Shutdown) }, nil
}

// Flush shuts a provider down, and does not wait long for its collector.
func Flush(shutdown func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
