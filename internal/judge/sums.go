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

// addRun adds both half hours in which the run can count.
func (h halfHours) addRun(started, received time.Time) {
	h.add(started)
	h.add(earlier(started, received))
}

// addMoved adds those that have lost a run from the future, which counts when its latest copy arrived.
func (db database) addMoved(ctx context.Context, to halfHours) error {
	ctx, text := statement(ctx, "moved.sql", nil, startOfTime, endOfTime)
	return db.addHalfHours(ctx, to, text)
}

func (db database) halfHoursOfRuns(ctx context.Context) (halfHours, error) {
	found := halfHours{}
	return found, db.addHalfHours(ctx, found,
		"SELECT groupUniqArrayArray([toStartOfInterval(started_second, INTERVAL 30 MINUTE), toStartOfInterval("+views.Rule("dated_second")+", INTERVAL 30 MINUTE)]) FROM stored_runs")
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

// sumsQuery is for sums.sql.
type sumsQuery struct {
	Times []int64
	// AreOver means that so many runs may come after them that it pays to leave those unread.
	AreOver bool
}

// sumUp takes each out of the set once it is stored.
func (db database) sumUp(ctx context.Context, unsummed halfHours) error {
	for times := range slices.Chunk(slices.Sorted(maps.Keys(unsummed)), sumsAtOnce) {
		since, until := time.Unix(times[0], 0), time.Unix(times[len(times)-1], 0).Add(views.SumStep)
		if err := db.Exec(statement(ctx, "sums.sql", sumsQuery{times, time.Since(until) > views.SumStep}, since, until)); err != nil {
			return fmt.Errorf("sum up the runs: %w", err)
		}
		for _, t := range times {
			delete(unsummed, t)
		}
	}
	return nil
}
