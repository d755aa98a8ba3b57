package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// runRow is a row of stored_runs.
type runRow struct {
	diagnose.Summary
	StartedSecond   time.Time          `ch:"started_second"`
	TransactionHash uint32             `ch:"transaction_hash"`
	Fullness        uint64             `ch:"fullness"`
	ReceivedAt      time.Time          `ch:"received_at"`
	Timings         map[string]float64 `ch:"timings"`

	SlowestResource []string  `ch:"slowest.resource"`
	SlowestSeconds  []float64 `ch:"slowest.seconds"`

	LogTime     []*time.Time `ch:"log.time"`
	LogLevel    []string     `ch:"log.level"`
	LogSource   []string     `ch:"log.source"`
	LogMessage  []string     `ch:"log.message"`
	LogTags     [][]string   `ch:"log.tags"`
	LogManifest []string     `ch:"log.manifest"`

	EventType       []string     `ch:"event.type"`
	EventTime       []*time.Time `ch:"event.time"`
	EventLogLine    []uint32     `ch:"event.log_line"`
	EventSubject    []string     `ch:"event.subject"`
	EventProperty   []string     `ch:"event.property"`
	EventOld        []string     `ch:"event.old_value"`
	EventNew        []string     `ch:"event.new_value"`
	EventMessage    []string     `ch:"event.message"`
	EventCause      []string     `ch:"event.cause"`
	EventCorrective []bool       `ch:"event.corrective"`
	EventManifest   []string     `ch:"event.manifest"`

	DriftKey   []string     `ch:"drift.key"`
	DriftLost  []bool       `ch:"drift.lost"`
	DriftFiles []uint32     `ch:"drift.files"`
	DriftTime  []*time.Time `ch:"drift.time"`
	SyncFrom   *time.Time   `ch:"sync_from"`
	SyncTo     *time.Time   `ch:"sync_to"`
	ChurnFrom  *time.Time   `ch:"churn_from"`
	ChurnTo    *time.Time   `ch:"churn_to"`
}

// labelRow is a row of stored_labels.
type labelRow struct {
	Certname    string    `ch:"certname"`
	Name        string    `ch:"name"`
	Value       string    `ch:"value"`
	CollectedAt time.Time `ch:"collected_at"`
}

func insert(ctx context.Context, db clickhouse.Conn, records []queue.Record) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"max_partitions_per_insert_block": 0, // A backlog can span any number of days.
		"async_insert":                    0, // The acknowledgement must follow the write.
	}))
	var (
		runs   []*runRow
		labels []*labelRow
	)
	for _, record := range records {
		if record.Run != nil {
			runs = append(runs, newRunRow(record.Run))
			continue
		}
		for name, value := range record.Labels.Values {
			labels = append(labels, &labelRow{record.Labels.Certname, name, value, record.Labels.CollectedAt})
		}
	}
	if err := insertRows(ctx, db, "stored_labels", labels); err != nil {
		return err
	}
	return insertRows(ctx, db, "stored_runs", runs)
}

func insertRows[Row any](ctx context.Context, db clickhouse.Conn, table string, rows []*Row) error {
	if len(rows) == 0 {
		return nil
	}
	batch, err := db.PrepareBatch(ctx, "INSERT INTO "+table)
	if err != nil {
		return fmt.Errorf("start an insert into %s: %w", table, err)
	}
	defer batch.Close()
	for _, row := range rows {
		if err := batch.AppendStruct(row); err != nil {
			return fmt.Errorf("add a row for %s: %w", table, err)
		}
	}
	if err := batch.Send(); err != nil {
		return fmt.Errorf("insert %d rows into %s: %w", len(rows), table, err)
	}
	return nil
}

func newRunRow(r *run.Run) *runRow {
	d, id := diagnose.Run(r), r.ID()
	row := &runRow{
		Summary: d.Summary, StartedSecond: id.Second, TransactionHash: id.Transaction,
		Fullness: r.Fullness(), ReceivedAt: time.Now(), Timings: r.Timings,
		SyncFrom: run.KnownTime(d.Sync.From), SyncTo: run.KnownTime(d.Sync.To),
		ChurnFrom: run.KnownTime(d.Churn.From), ChurnTo: run.KnownTime(d.Churn.To),
	}
	for _, slow := range r.Slowest {
		row.SlowestResource = append(row.SlowestResource, slow.Resource)
		row.SlowestSeconds = append(row.SlowestSeconds, slow.Seconds)
	}
	for _, line := range r.Logs {
		row.LogTime = append(row.LogTime, run.KnownTime(line.Time))
		row.LogLevel = append(row.LogLevel, line.Level)
		row.LogSource = append(row.LogSource, line.Source)
		row.LogMessage = append(row.LogMessage, line.Message)
		row.LogTags = append(row.LogTags, line.Tags)
		row.LogManifest = append(row.LogManifest, line.Manifest)
	}
	for _, event := range d.Events {
		row.EventType = append(row.EventType, event.Type)
		row.EventTime = append(row.EventTime, event.Time)
		row.EventLogLine = append(row.EventLogLine, event.LogLine)
		row.EventSubject = append(row.EventSubject, event.Subject)
		row.EventProperty = append(row.EventProperty, event.Property)
		row.EventOld = append(row.EventOld, event.Old)
		row.EventNew = append(row.EventNew, event.New)
		row.EventMessage = append(row.EventMessage, event.Message)
		row.EventCause = append(row.EventCause, event.Cause)
		row.EventCorrective = append(row.EventCorrective, event.Corrective)
		row.EventManifest = append(row.EventManifest, event.Manifest)
	}
	for _, drift := range d.Drift {
		row.DriftKey = append(row.DriftKey, drift.Key)
		row.DriftLost = append(row.DriftLost, drift.Lost)
		row.DriftFiles = append(row.DriftFiles, drift.Files)
		row.DriftTime = append(row.DriftTime, run.KnownTime(drift.Time))
	}
	return row
}
