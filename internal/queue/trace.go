package queue

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/telemetry"
)

// A trace's context travels in each record and not in a header, because records wait
// in the spool, and one message holds those of many traces.

// Traced puts the records in the trace that ctx is in, if any.
func Traced(ctx context.Context, records []Record) []Record {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	for i := range records {
		records[i].Trace = carrier
	}
	return records
}

// Origin returns the span in which the record was made, which may be none.
func (r Record) Origin() trace.SpanContext {
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), r.Trace))
}

// Attributes names the record's node and run on a span.
func (r Record) Attributes() []attribute.KeyValue {
	attributes := []attribute.KeyValue{telemetry.CertnameKey.String(r.Certname())}
	if r.Run != nil {
		attributes = append(attributes, telemetry.RunIDKey.String(r.Run.ID().String()))
	}
	return attributes
}

// Operation names and describes a span by the messaging conventions. The operation is
// create, send or process, and the subject may be empty where it is not known yet.
func Operation(operation, subject string) (name string, attributes trace.SpanStartOption) {
	described := []attribute.KeyValue{
		semconv.MessagingSystemKey.String("nats"), semconv.MessagingOperationName(operation), semconv.MessagingOperationTypeKey.String(operation),
	}
	if subject == "" {
		return operation, trace.WithAttributes(described...)
	}
	described = append(described, semconv.MessagingDestinationName(subject))
	if strings.HasPrefix(subject, nodePrefix) {
		subject = nodePrefix + "{certname}"
		described = append(described, semconv.MessagingDestinationTemplate(subject))
	}
	return operation + " " + subject, trace.WithAttributes(described...)
}
