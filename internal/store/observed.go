package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/telemetry"
)

type observed struct {
	clickhouse.Conn
	pool      string
	durations metric.Float64Histogram
}

// Observe times a pool's statements, and gives those that are part of a trace a span.
// Neither has a statement's text, which holds whatever people have searched for.
func Observe(db clickhouse.Conn, pool string, meter metric.Meter) (clickhouse.Conn, error) {
	durations, err := meter.Float64Histogram("db.client.operation.duration", metric.WithUnit("s"),
		metric.WithDescription("How long ClickHouse's inserts and queries took."),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30))
	return observed{db, pool, durations}, err
}

// begin takes an empty table for a statement that may read several.
func (o observed) begin(ctx context.Context, operation, table string) (end func(error)) {
	attributes := []attribute.KeyValue{semconv.DBSystemNameClickHouse, semconv.DBClientConnectionPoolName(o.pool), semconv.DBOperationName(operation)}
	if table != "" {
		attributes = append(attributes, semconv.DBCollectionName(table))
	}
	began := time.Now()
	ctx, span := telemetry.StartShared(ctx, strings.TrimSpace(operation+" "+table), []trace.SpanContext{trace.SpanContextFromContext(ctx)},
		trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attributes...))
	return func(err error) {
		if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
			err = errorCode(refusal.Code)
			span.SetAttributes(semconv.DBResponseStatusCode(errorCode(refusal.Code).ErrorType()))
		}
		if err != nil {
			attributes = append(attributes, semconv.ErrorType(err))
		}
		o.durations.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(attributes...))
		telemetry.End(span, err)
	}
}

// errorCode stands in for ClickHouse's message, which quotes the statement.
type errorCode int32

func (c errorCode) Error() string     { return "ClickHouse's error " + c.ErrorType() }
func (c errorCode) ErrorType() string { return strconv.Itoa(int(c)) }

func (o observed) Select(ctx context.Context, rows any, statement string, args ...any) error {
	end := o.begin(ctx, "SELECT", "")
	err := o.Conn.Select(ctx, rows, statement, args...)
	end(err)
	return err
}

// Query is timed up to its first rows.
func (o observed) Query(ctx context.Context, statement string, args ...any) (driver.Rows, error) {
	end := o.begin(ctx, "SELECT", "")
	rows, err := o.Conn.Query(ctx, statement, args...)
	end(err)
	return rows, err
}

func (o observed) Exec(ctx context.Context, statement string, args ...any) error {
	end := o.begin(ctx, "EXECUTE", "")
	err := o.Conn.Exec(ctx, statement, args...)
	end(err)
	return err
}

func (o observed) PrepareBatch(ctx context.Context, statement string, options ...driver.PrepareBatchOption) (driver.Batch, error) {
	end := o.begin(ctx, "INSERT", strings.TrimPrefix(statement, insertInto))
	batch, err := o.Conn.PrepareBatch(ctx, statement, options...)
	if err != nil {
		end(err)
		return nil, err
	}
	return observedBatch{batch, end}, nil
}

type observedBatch struct {
	driver.Batch
	end func(error)
}

func (b observedBatch) Send() error {
	err := b.Batch.Send()
	b.end(err)
	return err
}

func (b observedBatch) AppendStruct(row any) error {
	err := b.Batch.AppendStruct(row)
	if err != nil { // The batch is then never sent.
		b.end(err)
	}
	return err
}
