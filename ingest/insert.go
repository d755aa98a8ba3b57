package ingest

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store/rows"
	"github.com/runtrail/runtrail/internal/telemetry"
	"github.com/runtrail/runtrail/internal/telemetry/runtrace"
)

// insertion is the rows that some messages make.
type insertion struct {
	rows.Batch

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
		row := rows.NewRun(record.Run, &diagnosis, received)
		row.Imported = record.Imported
		i.AddRun(row)
		if i.runTraces != nil {
			i.onceStored = append(i.onceStored, func() { i.runTraces.Export(record.Run, &diagnosis, delivery) })
		}
	case record.Labels != nil:
		for name, value := range record.Labels.Values {
			i.Labels = append(i.Labels, &rows.Label{
				Certname: record.Labels.Certname, Name: name, Value: value, CollectedAt: record.Labels.CollectedAt, StoredAt: i.StoredAt,
			})
		}
	case record.Compile != nil:
		i.AddCompile(record.Compile, received)
	case record.Certificates != nil:
		read := record.Certificates
		if read.ReadAt.After(received) { // Or a clock that is ahead would outdo all later readings.
			read.ReadAt = received
		}
		for _, one := range read.All {
			i.Certificates = append(i.Certificates, &rows.Certificate{Certificate: one, Certname: read.Certname, ReadAt: read.ReadAt, StoredAt: i.StoredAt})
		}
	case record.Shipper != nil:
		i.Shippers = append(i.Shippers, rows.NewShipper(record.Shipper, received))
	default:
		i.Heartbeats = append(i.Heartbeats, &rows.Heartbeat{Heartbeat: *record.Heartbeat, ReceivedAt: received})
	}
}

func (i *insertion) send(ctx context.Context, db clickhouse.Conn) error {
	ctx, span := i.spans.share(ctx)
	err := i.Write(ctx, db)
	if telemetry.End(span, err); err != nil {
		return err
	}
	for _, do := range i.onceStored {
		do()
	}
	return nil
}
