package ingest

import (
	"context"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

var refusals = map[int]string{
	http.StatusBadRequest: "unreadable", http.StatusRequestEntityTooLarge: "too_large", http.StatusServiceUnavailable: "not_queued",
	http.StatusRequestTimeout: "too_slow",
}

// Counters count what ingest does.
type Counters struct{ stored, rejected metric.Int64Counter }

// NewCounters starts each at zero, so that Prometheus sees the first of anything as an increase.
func NewCounters(ctx context.Context, meter metric.Meter) (Counters, error) {
	stored, err1 := meter.Int64Counter("runtrail.ingested.runs", metric.WithUnit("{run}"),
		metric.WithDescription("Runs that this process wrote to ClickHouse, counting repeats."))
	rejected, err2 := meter.Int64Counter("runtrail.rejected.reports", metric.WithUnit("{report}"),
		metric.WithDescription("Reports that POST /reports refused."))
	if err := errors.Join(err1, err2); err != nil {
		return Counters{}, err
	}
	stored.Add(ctx, 0)
	for _, reason := range refusals {
		rejected.Add(ctx, 0, metric.WithAttributes(attribute.String("reason", reason)))
	}
	return Counters{stored, rejected}, nil
}

func (c Counters) reject(ctx context.Context, refusal *echo.HTTPError) {
	c.rejected.Add(ctx, 1, metric.WithAttributes(attribute.String("reason", refusals[refusal.Code])))
}
