package policy

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// retirement is a row of stored_retirements.
type retirement struct {
	Certname  string    `ch:"certname"`
	Retired   bool      `ch:"retired"`
	DecidedAt time.Time `ch:"decided_at"`
	KnownRuns uint64    `ch:"known_runs"`
}

// Retire retires a node until another of its runs arrives, or takes that back.
func Retire(ctx context.Context, db clickhouse.Conn, certname string, retired bool) error {
	row := retirement{Certname: certname, Retired: retired, DecidedAt: time.Now()}
	if err := db.QueryRow(ctx, "SELECT count() FROM stored_runs FINAL WHERE certname = ?", certname).Scan(&row.KnownRuns); err != nil {
		return err
	}
	return store.Insert(ctx, db, "stored_retirements", []*retirement{&row})
}
