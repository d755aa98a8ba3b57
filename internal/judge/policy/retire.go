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
}

// Retire retires a node until it finishes another run, or takes that back.
func Retire(ctx context.Context, db clickhouse.Conn, certname string, retired bool) error {
	return store.Insert(ctx, db, "stored_retirements", []*retirement{{certname, retired, time.Now()}})
}
