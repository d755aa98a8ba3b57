// Package metrics has the server's OpenTelemetry instruments read in two ways: by Prometheus
// at /metrics, and by OTLP where the OTEL_* variables ask for it.
package metrics

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"

	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	// maxSeries bounds one instrument. The fleet's have up to 24 for each environment.
	maxSeries = 50_000
	// maxScrapes bounds those that wait, since they are answered one at a time.
	maxScrapes = 8
)

var httpViews = []sdkmetric.View{
	sdkmetric.NewView(sdkmetric.Instrument{Name: "http.server.*.body.size"}, sdkmetric.Stream{Aggregation: sdkmetric.AggregationDrop{}}),
	// Not the server's address, which is whatever a client puts in its Host header.
	sdkmetric.NewView(sdkmetric.Instrument{Name: "http.server.request.duration"}, sdkmetric.Stream{
		AttributeFilter: attribute.NewAllowKeysFilter(semconv.HTTPRequestMethodKey, semconv.HTTPRouteKey, semconv.HTTPResponseStatusCodeKey, semconv.URLSchemeKey),
	}),
}

// Metrics is one server's.
type Metrics struct {
	metric.Meter
	// Page is that of /metrics.
	Page      http.Handler
	provider  *sdkmetric.MeterProvider
	callbacks []metric.Registration
}

// New starts exporting, if the variables name a collector.
func New(ctx context.Context, log *slog.Logger) (*Metrics, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	options := []sdkmetric.Option{
		sdkmetric.WithReader(scraped), sdkmetric.WithResource(telemetry.Resource(ctx, "runtrail")),
		sdkmetric.WithView(httpViews...), sdkmetric.WithCardinalityLimit(maxSeries),
	}
	if exporter, err := newExporter(ctx, log); err != nil {
		return nil, fmt.Errorf("set up metrics from the OTEL_* variables: %w", err)
	} else if exporter != nil {
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	provider := sdkmetric.NewMeterProvider(options...)
	page := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes})
	return &Metrics{Meter: provider.Meter(telemetry.Scope), Page: page, provider: provider}, nil
}

func newExporter(ctx context.Context, log *slog.Logger) (sdkmetric.Exporter, error) {
	switch telemetry.ProtocolFor("METRICS", log) {
	case telemetry.HTTP:
		return otlpmetrichttp.New(ctx)
	case telemetry.GRPC:
		return otlpmetricgrpc.New(ctx)
	default:
		return nil, nil
	}
}

// Close exports the counters a last time, but not what is read from the queue and the store, which are gone.
func (m *Metrics) Close() {
	for _, callback := range m.callbacks {
		_ = callback.Unregister() // It cannot fail.
	}
	telemetry.Flush(m.provider.Shutdown)
}

// ObserveHTTP times and traces the requests, but for probes, scrapes and static files.
func (m *Metrics) ObserveHTTP(routes http.Handler) http.Handler {
	return otelhttp.NewHandler(routes, "",
		otelhttp.WithMeterProvider(m.provider), otelhttp.WithPropagators(propagation.TraceContext{}),
		otelhttp.WithFilter(func(r *http.Request) bool {
			path := r.URL.Path
			return path != "/metrics" && path != "/healthz" && path != "/readyz" && !strings.HasPrefix(path, "/static/")
		}))
}
