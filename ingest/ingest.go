// Package ingest takes runs in: over HTTP into JetStream, and from JetStream
// into ClickHouse. Every hop acknowledges last, and the store collapses repeats.
package ingest

import (
	"log/slog"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry/runtrace"
)

// Config is what the worker and the receiver work with.
type Config struct {
	Queue *queue.Queue
	DB    clickhouse.Conn
	Judge *judge.Judge
	// NoIngest means that nothing empties the queue.
	NoIngest  bool
	Retention queue.Retention
	Redaction redact.Rules
	Counters  Counters
	Refusals  *Refusals
	// RunTraces, unless nil, gets each run that is stored.
	RunTraces *runtrace.Exporter
	Log       *slog.Logger
}
