package ingest

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

var (
	//go:embed nodes.sql
	nodesSQL string
	//go:embed copies.sql
	copiesSQL string
	//go:embed findings.sql
	findingsSQL string
)

const maxRest = time.Minute

// Judge keeps what takes many runs to see in tables, because working it out takes
// far too long for a page. It works out anew, from the runs, all that new runs can
// have changed, so repeats do no harm and any number of judges can share a store.
type Judge struct {
	db     clickhouse.Conn
	chores []*chore
}

// chore keeps one table up to date.
type chore struct {
	what, statement string
	// lookBack is how far before its own start a run can change the table.
	lookBack time.Duration
	// gatherWait lets the runs that arrive together share a pass.
	gatherWait time.Duration
	// restRatio is how many times as long as a pass took it rests before the next.
	restRatio int
	// credit is how much rest it can save up while idle, so that a quiet server is quick.
	credit time.Duration

	db clickhouse.Conn
	// passing keeps an earlier pass from writing after a later one.
	passing sync.Mutex
	wake    chan struct{}

	failing atomic.Bool

	mu sync.Mutex
	// earliest is the first start among the runs that no pass has seen, or nil.
	earliest *time.Time
}

// NewJudge returns a judge that works while [Judge.Run] does.
func NewJudge(db clickhouse.Conn) *Judge {
	j := &Judge{db, []*chore{
		{what: "the nodes' state", statement: nodesSQL, restRatio: 10, credit: 20 * time.Second},
		{what: "the findings of runs that came twice", statement: copiesSQL, gatherWait: time.Second, restRatio: 100, credit: time.Minute},
		{
			what: "the findings that take several runs to see", statement: findingsSQL, lookBack: 8 * 24 * time.Hour,
			gatherWait: 2 * time.Second, restRatio: 15, credit: 3 * time.Minute,
		},
	}}
	for _, c := range j.chores {
		c.db, c.wake = db, make(chan struct{}, 1)
	}
	return j
}

// Run begins with all of the history, since the last process may have ended between
// an insert and its pass. Then it follows what the worker stores, until ctx ends.
func (j *Judge) Run(ctx context.Context, log *slog.Logger) {
	var stored uint64
	if err := j.db.QueryRow(ctx, "SELECT count() FROM stored_runs").Scan(&stored); err != nil || stored > 0 {
		j.note(time.Time{})
	}
	var running sync.WaitGroup
	for _, c := range j.chores {
		running.Go(func() { c.follow(ctx, log) })
	}
	running.Wait()
}

// Failing reports whether a table is falling behind, because its last pass failed.
func (j *Judge) Failing() bool {
	return slices.ContainsFunc(j.chores, func(c *chore) bool { return c.failing.Load() })
}

// note asks for a pass on account of a run that started then.
func (j *Judge) note(start time.Time) {
	for _, c := range j.chores {
		c.note(start)
	}
}

// settle returns once all that the runs from start on can change is stored.
func (j *Judge) settle(ctx context.Context, start time.Time) error {
	j.note(start)
	for _, c := range j.chores {
		if err := c.pass(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *chore) follow(ctx context.Context, log *slog.Logger) {
	for rested := time.Now().Add(-c.credit); sleep(ctx, time.Until(rested)); {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		if !sleep(ctx, c.gatherWait) {
			return
		}
		began := time.Now()
		err := c.pass(ctx)
		if wasFailing := c.failing.Swap(err != nil); err != nil && !wasFailing && ctx.Err() == nil {
			log.Error("the dashboard is falling behind; trying again", "error", err)
		}
		rest := min(max(time.Until(rested), -c.credit)+time.Duration(c.restRatio)*time.Since(began), maxRest)
		if err != nil {
			rest = max(rest, retryWait)
		}
		rested = time.Now().Add(rest)
	}
}

func (c *chore) note(start time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.earliest == nil || start.Before(*c.earliest) {
		c.earliest = &start
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *chore) take() (earliest *time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	earliest, c.earliest = c.earliest, nil
	return earliest
}

func (c *chore) pass(ctx context.Context) error {
	c.passing.Lock()
	defer c.passing.Unlock()
	earliest := c.take()
	if earliest == nil {
		return nil
	}
	// The views look back from there in their turn, and a DateTime begins in 1970.
	since := time.Unix(max(earliest.Add(-c.lookBack).Unix(), 2*int64(c.lookBack.Seconds())), 0)
	statement := strings.ReplaceAll(c.statement, "SINCE", store.Quote(since.UTC().Format(time.DateTime)))
	if err := c.db.Exec(store.Inserting(ctx), statement); err != nil {
		c.note(*earliest)
		return fmt.Errorf("bring %s up to date: %w", c.what, err)
	}
	return nil
}
