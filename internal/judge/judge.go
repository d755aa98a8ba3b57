// Package judge keeps what takes many runs to see in tables, because working it out takes too long for a page.
//
// It works in passes. A pass finds what has been stored since the last one (arrivals.go). For those nodes it marks the previews
// (previews.go), asks the views for findings (findings.go), puts each under its problem (problems.go),
// and sums the node up (node.go). Then it sums up the half hours that changed (sums.go). Now and then it
// removes the runs that are stored twice (doubles.go), and asks for the findings about the fleet (fleet.go).
//
// Every step works its answer out anew from the runs. So a late run, a repeated one or a crash leaves no wrong figure.
package judge

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"text/template"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// goRules is raised by a change to node.go, bouts.go, spells.go or problems.go, so that the stored runs are judged again.
const goRules = 4

const (
	// passInterval is what a run waits for its verdict, at most. Passes that are further apart cost less.
	passInterval = 3 * time.Second
	// While it has old runs to judge, it rests twice as long as it worked, up to longestRest, so that an import keeps most of the machine.
	longestRest = 10 * time.Second
	day         = 24 * time.Hour
)

var (
	//go:embed *.sql
	files      embed.FS
	statements = template.Must(views.Rules().Funcs(template.FuncMap{"forJudge": views.ForJudge, "suspect": views.Suspect, "list": store.List}).ParseFS(files, "*.sql"))

	// The views look back from a range's start, and a DateTime begins in 1970.
	startOfTime = time.Date(1970, 2, 1, 0, 0, 0, 0, time.UTC)
	endOfTime   = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
)

// rulesDigest changes with any rule whose results are stored.
func rulesDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, goRules, views.Digest(), views.Detections())))
}

// Judge is one process's part in judging. Any process can ask it to [Judge.Finish]. Only one at a time may [Judge.Run].
type Judge struct {
	db      database
	queue   *queue.Queue
	log     *slog.Logger
	failing atomic.Bool
}

// New returns once the tables that pages read are whole, which takes a while only after an upgrade that adds one.
func New(ctx context.Context, db clickhouse.Conn, servers store.Servers, q *queue.Queue, log *slog.Logger) (*Judge, error) {
	j := &Judge{db: database{db, servers}, queue: q, log: log}
	last, err := j.db.readMark(ctx)
	if err != nil || last.Rules != "" {
		return j, err
	}
	all, err := j.db.halfHoursOfRuns(ctx)
	if len(all) > 0 {
		log.Info("summing up the stored runs for the dashboard, this once; new runs wait in the queue")
	}
	if err == nil {
		err = j.db.sumUp(ctx, all)
	}
	if last.Rules = "none yet"; err == nil {
		err = j.db.writeMark(ctx, last)
	}
	return j, err
}

// Failing reports whether health and findings are falling behind, because the last pass failed.
func (j *Judge) Failing() bool { return j.failing.Load() }

// Run judges until ctx ends. It begins with what the last judge left undone.
func (j *Judge) Run(ctx context.Context) {
	defer j.failing.Store(false)
	waiters, stop := listen(ctx, j.queue)
	defer stop()
	for pending := newWork(j.db); ctx.Err() == nil; {
		began, waiting := time.Now(), waiters.take(pending)
		err := pending.pass(ctx, len(waiting) > 0)
		if ctx.Err() != nil {
			return
		}
		if wasFailing := j.failing.Swap(err != nil); err != nil && !wasFailing {
			j.log.Error("the dashboard is falling behind; trying again", "error", err)
		}
		if err != nil || pending.isDone() {
			waiters.answer(waiting, err)
		} else if len(waiting) > 0 {
			continue
		}
		took, rest := time.Since(began), time.Duration(0)
		if !pending.isKeepingUp() {
			rest = min(2*took, longestRest)
		}
		select {
		case <-ctx.Done():
		case <-waiters.arrived:
		case <-time.After(max(passInterval-took, rest)):
		}
	}
}

// database runs the judge's statements, on fewer threads than those of pages.
type database struct {
	clickhouse.Conn
	servers store.Servers
}

// statement fills in one of the SQL files, and returns the context that gives it its range.
func statement(ctx context.Context, file string, values any, since, until time.Time) (context.Context, string) {
	var text strings.Builder
	if err := statements.ExecuteTemplate(&text, file, values); err != nil {
		panic(err) // A mistake in the file, which any test would show.
	}
	return clickhouse.Context(store.InBackground(ctx), clickhouse.WithParameters(clickhouse.Parameters{
		"since": later(since, time.Unix(0, 0)).UTC().Format(time.DateTime), "until": until.UTC().Format(time.DateTime),
	})), text.String()
}

func selectRows[Row any](ctx context.Context, db database, file string, values any, since, until time.Time) (rows []Row, err error) {
	ctx, text := statement(ctx, file, values, since, until)
	if err := db.Select(ctx, &rows, text); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return rows, nil
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
