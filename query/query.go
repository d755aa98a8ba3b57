// Package query words the dashboard's questions as SQL over the views that people
// query too. Each is whole, with its values in it, so that a page can link to it.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// ErrNotFound means that a query for one row had none.
var ErrNotFound = errors.New("not found")

// Query is a statement that gives rows of one type.
type Query[Row any] struct {
	SQL string
	// fromSums, unless empty, is run in its place: it gives the same rows from the judge's sums.
	fromSums string
	what     string
}

func newQuery[Row any](what string, lines ...string) Query[Row] {
	return Query[Row]{SQL: joinLines(lines...), what: what}
}

// All returns the rows, and never nil without an error.
func (q Query[Row]) All(ctx context.Context, db clickhouse.Conn) ([]Row, error) {
	rows := []Row{}
	if err := db.Select(ctx, &rows, cmp.Or(q.fromSums, q.SQL)); err != nil {
		return nil, fmt.Errorf("read %s: %w", q.what, err)
	}
	return rows, nil
}

// One returns the first row, or [ErrNotFound].
func (q Query[Row]) One(ctx context.Context, db clickhouse.Conn) (row Row, err error) {
	rows, err := q.All(ctx, db)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, ErrNotFound
	}
	return rows[0], nil
}

// Range holds the runs that started at or after Since, and before Until. One from the future counts when it arrived.
type Range struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Always holds every run that can be stored.
var Always = Range{time.Unix(0, 0).UTC(), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}

// Before is the range of the same length that ends where this one begins.
func (r Range) Before() Range {
	return Range{time.Unix(max(0, 2*r.Since.Unix()-r.Until.Unix()), 0).UTC(), r.Since}
}

// arguments spells the range as the parameterised views take it.
func (r Range) arguments() string {
	return "since = " + store.Time(r.Since) + ", until = " + store.Time(r.Until)
}

// conditions are for a view that has dated_second.
func (r Range) conditions() conditions {
	c := r.bounds()
	if r.Since.After(Always.Since) {
		c.add("dated_second >= " + store.Time(r.Since))
	}
	if r.Until.Before(Always.Until) {
		c.add("dated_second < " + store.Time(r.Until))
	}
	return c
}

// bounds hold the range's runs and a few others, and let ClickHouse pass over the rest.
func (r Range) bounds() conditions {
	c := Range{r.Since, Always.Until}.byOwnClock()
	if r.Until.Before(time.Now()) {
		c.add(views.Rule("maybe_before", store.Time(r.Until)))
	}
	return c
}

// byOwnClock is for holding a node's runs against each other.
func (r Range) byOwnClock() (c conditions) {
	if r.Since.After(Always.Since) {
		c.add("started_second >= " + store.Time(r.Since))
	}
	if r.Until.Before(Always.Until) {
		c.add("started_second < " + store.Time(r.Until))
	}
	return c
}

const day = 24 * time.Hour

// backwards cuts the range into ever longer stretches of whole days, newest first, for a read that
// will likely end in the first. That one holds at least so much of the past.
func (r Range) backwards(first time.Duration) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		newest := slices.MinFunc([]time.Time{r.Until, time.Now()}, time.Time.Compare)
		for _, back := range []time.Duration{first, 2 * day, 14 * day} {
			cut := newest.Add(-back).Truncate(day)
			if !cut.After(r.Since) {
				break
			}
			if cut.Before(r.Until) && !yield(Range{cut, r.Until}) {
				return
			}
			r.Until = cut
		}
		yield(r)
	}
}

// columnsOf lists the columns of a row's own fields, not those of what it embeds.
func columnsOf[Row any]() string {
	var names []string
	for field := range reflect.TypeFor[Row]().Fields() {
		if name := field.Tag.Get("ch"); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
