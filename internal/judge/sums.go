package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/runtrail/runtrail/migrations/views"
)

// sumsAtOnce is a week's.
const sumsAtOnce = 7 * 48

// halfHours is a set of rows of stored_half_hours, by their times in Unix seconds.
type halfHours map[int64]bool

func (h halfHours) add(t time.Time) { h[t.Truncate(views.SumStep).Unix()] = true }

func (db database) halfHoursOfRuns(ctx context.Context) (halfHours, error) {
	found := halfHours{}
	return found, db.addHalfHours(ctx, found, "SELECT groupUniqArray(toStartOfInterval(started_second, INTERVAL 30 MINUTE)) FROM stored_runs")
}

func (db database) addHalfHours(ctx context.Context, to halfHours, query string, args ...any) error {
	var times []time.Time
	if err := db.QueryRow(ctx, query, args...).Scan(&times); err != nil {
		return fmt.Errorf("list the half hours with runs: %w", err)
	}
	for _, t := range times {
		to.add(t)
	}
	return nil
}

// sumUp takes each out of the set once it is stored.
func (db database) sumUp(ctx context.Context, unsummed halfHours) error {
	for times := range slices.Chunk(slices.Sorted(maps.Keys(unsummed)), sumsAtOnce) {
		since, until := time.Unix(times[0], 0), time.Unix(times[len(times)-1], 0).Add(views.SumStep)
		if err := db.Exec(statement(ctx, "sums.sql", times, since, until)); err != nil {
			return fmt.Errorf("sum up the runs: %w", err)
		}
		for _, t := range times {
			delete(unsummed, t)
		}
	}
	return nil
}
