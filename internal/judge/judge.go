// Package judge keeps what takes many runs to see in tables, because working it out takes far too long for a page.
package judge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/store"
)

// markInterval is how often the judge writes down how far it has got, and looks for what other processes have stored.
const markInterval = time.Minute

// noteLag allows for a run that can be read a moment before it is noted. A test lowers it.
var noteLag = 10 * time.Second

// Judge works out anew, from the runs, all that new runs can have changed. So
// repeats do no harm, and any number of judges can share a store.
type Judge struct {
	db clickhouse.Conn
	// latest is for a store on which a pass of findings takes long. It judges the new runs alone, between those passes.
	findings, latest, nodes *chore
	findingsAreSlow         atomic.Bool
	lookedUntil             time.Time
}

// New returns a judge that works while [Judge.Run] does. It begins with what the
// last one left, which may have ended between an insert and its pass.
func New(ctx context.Context, db clickhouse.Conn) (*Judge, error) {
	j := &Judge{db: db}
	comparing := new(sync.Mutex)
	j.findings = &chore{
		what: "the findings that take several runs to see", work: j.compareAround, wake: make(chan struct{}, 1), passing: comparing,
		gatherWait: 2 * time.Second, restRatio: 30, maxRest: time.Hour, credit: time.Minute,
	}
	j.latest = &chore{
		what: "the findings of the newest runs", work: j.compareLatest, wake: make(chan struct{}, 1), passing: comparing,
		gatherWait: 2 * time.Second, restRatio: 15, maxRest: 10 * time.Minute,
	}
	j.nodes = &chore{
		what: "the nodes' state", work: j.sumUpNodes, wake: make(chan struct{}, 1), passing: new(sync.Mutex),
		restRatio: 15, maxRest: time.Minute, credit: 15 * time.Second,
	}
	// A mark in the future was made by a wrong clock.
	if err := db.QueryRow(ctx, "SELECT maxIf(judged_until, judged_until <= now()) FROM stored_passes FINAL").Scan(&j.lookedUntil); err != nil {
		return nil, fmt.Errorf("read how far the runs are judged: %w", err)
	}
	return j, j.look(ctx)
}

// look notes all that has been stored since it last looked, by any process.
func (j *Judge) look(ctx context.Context) error {
	var (
		until = time.Now().Add(-store.InsertTimeout) // An insert that is on its way cannot be seen yet.
		found = news{storedSince: j.lookedUntil}
		rows  uint64
	)
	err := j.db.QueryRow(ctx, "WITH stored_at >= "+store.Time(j.lookedUntil)+` AS is_new
		SELECT min(start), count() FROM (
			SELECT started_second AS start FROM stored_runs WHERE is_new
			UNION ALL SELECT started_second FROM stored_findings WHERE is_new AND holds AND NOT compared
			UNION ALL SELECT now() FROM stored_labels WHERE is_new)`).Scan(&found.earliest, &rows)
	if err != nil {
		return fmt.Errorf("find the runs that are not judged yet: %w", err)
	}
	// What the findings' passes wrote is news for the nodes alone.
	if j.nodes.note(found); rows > 0 {
		j.note(found)
	}
	j.lookedUntil = until
	return nil
}

// Run follows what the worker stores, until ctx ends.
func (j *Judge) Run(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	for _, c := range []*chore{j.findings, j.latest, j.nodes} {
		running.Go(func() { c.follow(ctx, log) })
	}
	for pace.Sleep(ctx, markInterval) {
		_ = j.mark(ctx) // Without it the next start only does more.
	}
	running.Wait()
}

func (j *Judge) mark(ctx context.Context) error {
	// Findings come first, as their pass makes news for the nodes.
	until := j.nodes.doneUntil(j.findings.doneUntil(j.lookedUntil))
	return errors.Join(j.exec(ctx, "INSERT INTO stored_passes SELECT "+store.Time(until)), j.look(ctx))
}

// Failing reports whether a table is falling behind, because its last pass failed.
func (j *Judge) Failing() bool {
	return j.findings.failing.Load() || j.latest.failing.Load() || j.nodes.failing.Load()
}

// Note tells it of an insert that began at that time, and of the earliest start among its runs.
func (j *Judge) Note(began, earliest time.Time) { j.note(news{began, earliest}) }

// Afresh returns a judge that begins with all that none has seen to, whichever process stored it.
func (j *Judge) Afresh(ctx context.Context) (*Judge, error) { return New(ctx, j.db) }

func (j *Judge) note(n news) {
	j.nodes.note(n)
	j.findings.note(n)
	if j.findingsAreSlow.Load() {
		j.latest.note(n)
	}
}

// Finish returns once all that the runs from start on can change is stored.
func (j *Judge) Finish(ctx context.Context, start time.Time) error {
	n := news{time.Now().Add(-noteLag), start}
	j.findings.note(n)
	j.nodes.note(n)
	if _, err := j.findings.pass(ctx); err != nil {
		return err
	}
	_, err := j.nodes.pass(ctx)
	return err
}
