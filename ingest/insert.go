package ingest

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/telemetry"
	"github.com/runtrail/runtrail/internal/telemetry/runtrace"
)

// insertion is the rows that some messages make.
type insertion struct {
	runs       []*runRow
	findings   []*findingRow
	labels     []*labelRow
	heartbeats []*heartbeatRow
	shippers   []*shipperRow

	began time.Time

	spans     processing
	runTraces *runtrace.Exporter
	// onceStored has what must wait for the insert, which may be tried many times.
	onceStored []func()
}

// add takes a record that reached the queue at that time.
func (i *insertion) add(record queue.Record, subject string, received time.Time) {
	delivery := i.spans.start(record, subject)
	switch {
	case record.Run != nil:
		diagnosis := diagnose.Run(record.Run)
		row := newRunRow(record.Run, &diagnosis, received, i.began)
		for _, symptom := range diagnosis.Symptoms() {
			i.findings = append(i.findings, newFindingRow(row, symptom))
		}
		i.runs = append(i.runs, row)
		if i.runTraces != nil {
			i.onceStored = append(i.onceStored, func() { i.runTraces.Export(record.Run, &diagnosis, delivery) })
		}
	case record.Labels != nil:
		for name, value := range record.Labels.Values {
			i.labels = append(i.labels, &labelRow{record.Labels.Certname, name, value, record.Labels.CollectedAt, i.began})
		}
	case record.Shipper != nil:
		i.shippers = append(i.shippers, newShipperRow(record.Shipper, received))
	default:
		i.heartbeats = append(i.heartbeats, &heartbeatRow{*record.Heartbeat, received})
	}
}

func (i *insertion) earliest() time.Time {
	earliest := i.began
	for _, row := range i.runs {
		if row.StartedSecond.Before(earliest) {
			earliest = row.StartedSecond
		}
	}
	return earliest
}

func (i *insertion) send(ctx context.Context, db clickhouse.Conn) error {
	ctx, span := i.spans.share(ctx)
	err := i.write(ctx, db)
	if telemetry.End(span, err); err != nil {
		return err
	}
	for _, do := range i.onceStored {
		do()
	}
	return nil
}

// write takes the runs last, so that whoever sees one sees its findings too.
func (i *insertion) write(ctx context.Context, db clickhouse.Conn) error {
	if err := store.Insert(ctx, db, "stored_heartbeats", i.heartbeats); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_shippers", i.shippers); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_labels", i.labels); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_findings", i.findings); err != nil {
		return err
	}
	return store.Insert(ctx, db, "stored_runs", i.runs)
}
