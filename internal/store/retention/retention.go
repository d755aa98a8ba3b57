// Package retention removes the runs that are past --retention.
package retention

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
)

const interval = time.Hour

// Enforcer removes old runs.
type Enforcer struct {
	Keep queue.Retention
	// Notice is how long it waits between announcing an unusual deletion and making it.
	Notice  time.Duration
	Servers store.Servers

	announced atomic.Pointer[Deletion]
}

// Deletion is one that has been announced.
type Deletion struct {
	Runs     uint64    `json:"runs"`
	FirstDay string    `json:"first_day"`
	LastDay  string    `json:"last_day"`
	At       time.Time `json:"at"`
}

// Announced returns the deletion that is waited for, or nil.
func (r *Enforcer) Announced() *Deletion { return r.announced.Load() }

// Enforce removes expired runs now and every hour, until ctx ends. Runs go a UTC
// day at a time, once the whole day has expired.
func (r *Enforcer) Enforce(ctx context.Context, db clickhouse.Conn, log *slog.Logger) {
	for r.Keep > 0 {
		if err := r.removeExpired(ctx, db, log); err != nil && ctx.Err() == nil {
			log.Error("cannot remove expired runs", "error", err)
		}
		if !pace.Sleep(ctx, interval) {
			return
		}
	}
}

type expiredDay struct {
	Day  string `ch:"day"`
	Runs uint64 `ch:"runs"`
}

func (r *Enforcer) removeExpired(ctx context.Context, db clickhouse.Conn, log *slog.Logger) error {
	oldestKept := time.Now().UTC().Add(-time.Duration(r.Keep))
	var days []expiredDay
	err := db.Select(ctx, &days, `
		SELECT toString(toDate(started_second)) AS day, countIf(is_run) AS runs
		FROM (
			SELECT started_second, true AS is_run FROM stored_runs FINAL
			UNION ALL SELECT started_second, false FROM stored_compiles
			UNION ALL SELECT toDateTime(logged_at), false FROM stored_variables
			UNION ALL SELECT started_second, false FROM stored_findings) -- The judge can write one after its day has gone.
		WHERE toDate(started_second) < ?
		GROUP BY day ORDER BY day`,
		oldestKept.Format(time.DateOnly))
	if err != nil {
		return err
	}
	defer r.announced.Store(nil)
	// More than the one day that expires every day means a shorter setting, or a wrong clock.
	if deletion := sumOf(days); deletion.Runs > 0 && deletion.FirstDay < oldestKept.AddDate(0, 0, -1).Format(time.DateOnly) {
		deletion.At = time.Now().Add(r.Notice).UTC().Truncate(time.Second)
		r.announced.Store(&deletion)
		log.Warn("runs that are past --retention will be deleted for good; to keep them, restart with a longer one; to be rid of them now, with --retention-notice 0",
			"runs", deletion.Runs, "first_day", deletion.FirstDay, "last_day", deletion.LastDay, "at", deletion.At)
		if !pace.Sleep(ctx, r.Notice) {
			return nil
		}
	}
	for _, day := range days {
		log.Info("removing runs that are past --retention", "day", day.Day, "runs", day.Runs)
		if err := db.Exec(ctx, "INSERT INTO stored_half_hours (time, summed_at) SELECT time, summed_at + 1 FROM stored_half_hours FINAL WHERE toDate(time) = ?", day.Day); err != nil {
			return fmt.Errorf("empty the sums of %s: %w", day.Day, err)
		}
		if err := r.drop(ctx, day.Day); err != nil {
			return fmt.Errorf("drop %s: %w", day.Day, err)
		}
	}
	return nil
}

func (r *Enforcer) drop(ctx context.Context, day string) error {
	for _, table := range []string{"stored_compiles", "stored_findings", "stored_runs"} {
		for _, server := range r.Servers.Pools {
			if err := server.Exec(ctx, "ALTER TABLE "+r.Servers.Local(table)+" DROP PARTITION ?", day); err != nil {
				return err
			}
		}
	}
	for table, condition := range map[string]string{"stored_previews": store.OnDay(day), "stored_variables": "toDate(logged_at) = " + store.Quote(day)} {
		for _, server := range r.Servers.Pools {
			if err := server.Exec(ctx, "ALTER TABLE "+r.Servers.Local(table)+" DELETE WHERE "+condition); err != nil {
				return err
			}
		}
	}
	return nil
}

func sumOf(days []expiredDay) (sum Deletion) {
	for _, day := range days {
		if day.Runs > 0 {
			sum.Runs, sum.FirstDay, sum.LastDay = sum.Runs+day.Runs, cmp.Or(sum.FirstDay, day.Day), day.Day
		}
	}
	return sum
}
