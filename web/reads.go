package web

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/runtrail/runtrail/internal/server/access"
	"github.com/runtrail/runtrail/query"
)

// result is a query's rows, and its text for the link to the console. In JSON it is the rows.
type result[Row any] struct {
	Rows []Row
	SQL  string
}

func (r result[Row]) MarshalJSON() ([]byte, error) {
	if r.Rows == nil {
		return []byte("[]"), nil
	}
	return json.Marshal(r.Rows)
}

// reads runs a page's queries side by side.
type reads struct {
	*errgroup.Group
	ctx     context.Context
	db      clickhouse.Conn
	running *runningQueries
}

func (s *site) reads(v *visit) reads { return s.readsWithin(v.Request().Context()) }

func (s *site) readsWithin(ctx context.Context) reads {
	group, ctx := errgroup.WithContext(ctx)
	return reads{group, ctx, s.DB, &s.running}
}

func load[Row any](r reads, into *result[Row], q query.Query[Row]) {
	into.SQL = q.SQL
	r.Go(func() (err error) {
		into.Rows, err = readShared(r, q)
		return err
	})
}

// runningQueries are those of the pages.
type runningQueries struct {
	singleflight.Group
	// changes keeps whoever has just changed something from sharing a query that began before.
	changes atomic.Uint64
}

func (q *runningQueries) countChanges(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if slices.Contains(rightsFor(c.Request().Method, c.Path()), access.Admin) {
			c.Response().Before(func() { q.changes.Add(1) })
		}
		return next(c)
	}
}

func readShared[Row any](r reads, q query.Query[Row]) ([]Row, error) {
	rows, err := shared(r, q.SQL, q.All)
	return slices.Clone(rows), err
}

// shared gives viewers who ask the same question at the same time one answer. No answer is kept.
func shared[Answer any](r reads, question string, ask func(context.Context, clickhouse.Conn) (Answer, error)) (none Answer, _ error) {
	for r.ctx.Err() == nil {
		answered := r.running.DoChan(fmt.Sprint(r.running.changes.Load(), question), func() (any, error) {
			answer, err := ask(r.ctx, r.db)
			if r.ctx.Err() != nil {
				return nil, r.ctx.Err() // Without an answer, so the others ask again.
			}
			return answer, err
		})
		select {
		case result := <-answered:
			if answer, ok := result.Val.(Answer); ok {
				return answer, result.Err
			}
		case <-r.ctx.Done():
		}
	}
	return none, r.ctx.Err()
}

// loadEnvironments fills a form's suggestions, which JSON does not have.
func loadEnvironments(r reads, v *visit, into *result[query.Count]) {
	if !v.isAPI() {
		load(r, into, query.Environments())
	}
}

// cut takes away the row that only showed that the list goes on, and returns the key of the next page.
func cut[Row interface{ Key() string }](list *result[Row], asked int) (next string) {
	if len(list.Rows) < asked {
		return ""
	}
	list.Rows = list.Rows[:asked-1]
	return list.Rows[asked-2].Key()
}

// tally has a count for each of the names, and their sum.
func tally(names []string, counts []query.Count) (byName map[string]uint64, total uint64) {
	byName = map[string]uint64{}
	for _, name := range names {
		byName[name] = 0
	}
	for _, count := range counts {
		byName[count.Of], total = count.Count, total+count.Count
	}
	return byName, total
}

// tallyOf is [tally] for a list whose rows have the counts. Only for one without rows does it ask.
func tallyOf[Row interface{ Counted() map[string]uint64 }](s *site, v *visit, names []string, rows []Row, ask query.Query[query.Count]) (byName map[string]uint64, total uint64, err error) {
	var counts []query.Count
	if len(rows) == 0 {
		counts, err = ask.All(v.Request().Context(), s.DB)
	} else {
		for name, count := range rows[0].Counted() {
			counts = append(counts, query.Count{Of: name, Count: count})
		}
	}
	byName, total = tally(names, counts)
	return byName, total, err
}
