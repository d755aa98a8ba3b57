// Package runtrace exports a Puppet run as a trace of its own, at the times at which it took place.
package runtrace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/telemetry"
)

var spanNames = map[string]string{
	"purge": "purge plugins", "download": "download plugins", "catalog": "retrieve catalog", "apply": "apply catalog",
}

// Exporter sends runs to the collector that the OTEL_* variables name.
type Exporter struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
}

// New fails if the variables name no collector.
func New(ctx context.Context, log *slog.Logger) (*Exporter, error) {
	provider, err := telemetry.NewTracerProvider(ctx, log,
		sdktrace.WithResource(resource.NewSchemaless(semconv.ServiceName("puppet-agent"))), sdktrace.WithIDGenerator(ids{}))
	if err != nil {
		return nil, err
	} else if provider == nil {
		return nil, errors.New("--trace-runs needs a collector: set OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	return &Exporter{provider, provider.Tracer(telemetry.Scope)}, nil
}

// Close sends what waits.
func (e *Exporter) Close() { telemetry.Flush(e.provider.Shutdown) }

// Export links the run's trace to that of its delivery.
func (e *Exporter) Export(r *run.Run, d *diagnose.Diagnosis, delivery trace.SpanContext) {
	at := func(seconds float64) time.Time { return r.StartedAt.Add(time.Duration(seconds * float64(time.Second))) }
	ctx := context.WithValue(context.Background(), seedKey{}, &seed{runID: d.RunID})
	ctx, root := e.tracer.Start(ctx, "puppet run",
		trace.WithTimestamp(r.StartedAt), trace.WithAttributes(attributesOf(r, d)...), trace.WithLinks(trace.Link{SpanContext: delivery}))
	end := r.StartedAt
	if d.DurationSeconds != nil {
		end = at(*d.DurationSeconds)
	}
	child := func(name string, from, to time.Time, detail attribute.KeyValue) {
		_, span := e.tracer.Start(ctx, name, trace.WithTimestamp(from), trace.WithAttributes(detail))
		span.End(trace.WithTimestamp(to))
		if to.After(end) {
			end = to
		}
	}

	if !d.Churn.From.IsZero() && !d.Churn.To.IsZero() {
		child("plugin churn", d.Churn.From, d.Churn.To, attribute.Int("puppet.plugins.restored", int(d.PluginsRestored)))
	}
	for _, phase := range explain.Timeline(d.Summary, d.Events, r.Timings, r.Logs) {
		detail := attribute.String("puppet.detail", phase.Text)
		switch name, lasts := spanNames[phase.Name]; {
		case phase.At == nil:
		case lasts:
			child(name, at(*phase.At), at(*phase.At+phase.Seconds), detail)
		default:
			root.AddEvent(phase.Name, trace.WithTimestamp(at(*phase.At)), trace.WithAttributes(detail))
		}
	}
	if d.Status == run.Failed {
		root.SetStatus(codes.Error, fmt.Sprintf("%.400s", d.CauseMessage))
	}
	root.End(trace.WithTimestamp(end))
}

func attributesOf(r *run.Run, d *diagnose.Diagnosis) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		telemetry.CertnameKey.String(d.Certname), telemetry.RunIDKey.String(d.RunID),
		attribute.String("puppet.status", d.Status), attribute.String("puppet.environment", d.Environment),
		attribute.String("puppet.version", d.PuppetVersion), attribute.String("puppet.transaction_uuid", d.TransactionUUID),
		attribute.String("puppet.catalog.source", d.CatalogSource), attribute.String("runtrail.cause", d.Cause),
		attribute.StringSlice("runtrail.fallbacks", d.Fallbacks), attribute.String("runtrail.fallback.impact", d.FallbackImpact),
		attribute.StringSlice("runtrail.findings", d.Findings),
	}
	// Puppet gives these as sums over the run's passes, with no start, so they cannot be spans.
	for _, name := range []string{"plugin_sync", "fact_generation", "node_retrieval"} {
		if seconds, timed := r.Timings[name]; timed {
			attributes = append(attributes, attribute.Float64("puppet.seconds."+name, seconds))
		}
	}
	return attributes
}

// ids derives a trace's ids from the run's, so that a run that comes twice is one trace.
type ids struct{}

type seedKey struct{}

type seed struct {
	runID string
	spans int
}

func (i ids) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	sum := sha256.Sum256([]byte(ctx.Value(seedKey{}).(*seed).runID))
	return trace.TraceID(sum[:16]), i.NewSpanID(ctx, trace.TraceID{})
}

func (ids) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	s := ctx.Value(seedKey{}).(*seed)
	s.spans++
	sum := sha256.Sum256(fmt.Append(nil, s.runID, "/", s.spans))
	return trace.SpanID(sum[:8])
}
