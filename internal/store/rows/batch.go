// Package rows has the rows that ingest stores, and writes them.
package rows

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// Batch is rows that are written together.
type Batch struct {
	StoredAt   time.Time
	Runs       []*Run
	Labels     []*Label
	Heartbeats []*Heartbeat
	Shippers   []*Shipper

	Certificates []*Certificate

	findings  []*Finding
	compiles  []*Compile
	variables []*Variables
}

// AddRun adds a run with its own findings.
func (b *Batch) AddRun(row *Run) {
	row.StoredAt, b.Runs = b.StoredAt, append(b.Runs, row)
	for _, symptom := range row.Symptoms() {
		b.findings = append(b.findings, newFinding(row, symptom))
	}
}

// Write takes the runs last, so that whoever sees one sees its findings too.
func (b *Batch) Write(ctx context.Context, db clickhouse.Conn) error {
	if err := store.Insert(ctx, db, "stored_heartbeats", b.Heartbeats); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_shippers", b.Shippers); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_labels", b.Labels); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_certificates", b.Certificates); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_variables", b.variables); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_compiles", b.compiles); err != nil {
		return err
	}
	if err := store.Insert(ctx, db, "stored_findings", b.findings); err != nil {
		return err
	}
	return store.Insert(ctx, db, "stored_runs", b.Runs)
}
