package telemetry

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// The attributes that name a run.
const (
	CertnameKey = attribute.Key("puppet.certname")
	RunIDKey    = attribute.Key("runtrail.run.id")
)

// Tracer starts Runtrail's own spans.
var Tracer = otel.Tracer(Scope)

// StartShared starts the span of a step that serves several traces at once. It is a child
// in the first, and links to the others. If none is sampled, there is no span.
func StartShared(ctx context.Context, name string, served []trace.SpanContext, options ...trace.SpanStartOption) (context.Context, trace.Span) {
	var sampled []trace.Link
	for _, one := range served {
		if one.IsSampled() {
			sampled = append(sampled, trace.Link{SpanContext: one})
		}
	}
	if len(sampled) == 0 {
		return ctx, noop.Span{}
	}
	return Tracer.Start(trace.ContextWithSpanContext(ctx, sampled[0].SpanContext), name, append(options, trace.WithLinks(sampled[1:]...))...)
}

// End ends a span, as failed if there is an error.
func End(span trace.Span, err error) {
	if err != nil {
		span.SetAttributes(semconv.ErrorType(err))
		span.SetStatus(codes.Error, err.Error())
	}
	span.End()
}
