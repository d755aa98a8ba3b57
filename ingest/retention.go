package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Retention is how long runs are kept. Zero keeps them all.
type Retention time.Duration

func (r Retention) expired(started time.Time) bool {
	return r > 0 && time.Since(started) > time.Duration(r)
}

// Enforce removes expired runs now and every hour, until ctx ends. Runs go a UTC
// day at a time, once the whole day has expired.
func (r Retention) Enforce(ctx context.Context, db clickhouse.Conn, log *slog.Logger) {
	for r > 0 {
		if err := r.removeExpired(ctx, db, log); err != nil && ctx.Err() == nil {
			log.Error("cannot remove expired runs", "error", err)
		}
		if !sleep(ctx, time.Hour) {
			return
		}
	}
}

func (r Retention) removeExpired(ctx context.Context, db clickhouse.Conn, log *slog.Logger) error {
	var days []struct {
		Day  string `ch:"day"`
		Runs uint64 `ch:"runs"`
	}
	err := db.Select(ctx, &days, `
		SELECT toString(toDate(started_second)) AS day, countIf(is_run) AS runs
		FROM (
			SELECT started_second, true AS is_run FROM stored_runs FINAL
			UNION ALL SELECT started_second, false FROM stored_findings) -- The judge can write one after its day has gone.
		WHERE toDate(started_second) < ?
		GROUP BY day ORDER BY day`,
		time.Now().UTC().Add(-time.Duration(r)).Format(time.DateOnly))
	if err != nil {
		return err
	}
	for _, day := range days {
		log.Info("removing runs that are past --retention", "day", day.Day, "runs", day.Runs)
		for _, table := range []string{"stored_findings", "stored_runs"} {
			if err := db.Exec(ctx, "ALTER TABLE "+table+" DROP PARTITION ?", day.Day); err != nil {
				return fmt.Errorf("drop %s: %w", day.Day, err)
			}
		}
	}
	return nil
}
