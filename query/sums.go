package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// orFromSums gives a query for steps of time a quicker way, if the range and its steps are whole half hours.
// That reads stored_half_hours, whose rows it has as h, and ends with the clauses.
func (q Query[Row]) orFromSums(r Range, step time.Duration, columns, clauses string) Query[Row] {
	if r.isOfSums(step) {
		q.fromSums = joinLines("SELECT "+stepStart("h.time", step)+" AS time, "+columns, "FROM "+r.sums(), clauses, "ORDER BY time")
	}
	return q
}

func (r Range) isOfSums(step time.Duration) bool {
	whole := func(t time.Time) bool { return t.Truncate(views.SumStep).Equal(t) }
	return step%views.SumStep == 0 && whole(r.Since) && whole(r.Until)
}

func (r Range) sums() string {
	return "(SELECT * FROM stored_half_hours FINAL WHERE runs > 0 AND time >= " + store.Time(r.Since) + " AND time < " + store.Time(r.Until) + ") AS h"
}
