package ingest

import (
	"context"

	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

// processing has a span for each record of an insert, in the trace that the record came in.
type processing []trace.Span

// start begins a trace for a run whose sender did not. A heartbeat is not worth one.
func (p *processing) start(record queue.Record, subject string) trace.SpanContext {
	origin := record.Origin()
	if record.Run == nil && !origin.IsValid() {
		return origin
	}
	name, attributes := queue.Operation("process", subject)
	_, span := telemetry.Tracer.Start(trace.ContextWithSpanContext(context.Background(), origin), name, attributes, trace.WithSpanKind(trace.SpanKindConsumer))
	if span.IsRecording() {
		span.SetAttributes(append(record.Attributes(), semconv.MessagingConsumerGroupName(consumerName))...)
		*p = append(*p, span)
	}
	return span.SpanContext()
}

// share starts the span that the records have in common. Those that it is not a child of link to it.
func (p processing) share(ctx context.Context) (context.Context, trace.Span) {
	served := make([]trace.SpanContext, len(p))
	for i, span := range p {
		served[i] = span.SpanContext()
	}
	ctx, shared := telemetry.StartShared(ctx, "store", served, trace.WithAttributes(semconv.MessagingBatchMessageCount(len(p))))
	for _, span := range p[min(1, len(p)):] {
		span.AddLink(trace.Link{SpanContext: shared.SpanContext()})
	}
	return ctx, shared
}

// inFirst puts ctx in the trace that has the shared span.
func (p processing) inFirst(ctx context.Context) context.Context {
	if len(p) == 0 {
		return ctx
	}
	return trace.ContextWithSpan(ctx, p[0])
}

func (p processing) end(err error) {
	for _, span := range p {
		telemetry.End(span, err)
	}
}
