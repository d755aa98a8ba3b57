package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// markInterval is how often the judge writes down how far it has got.
const markInterval = time.Minute

// Judge keeps what takes many runs to see in tables, because working it out takes
// far too long for a page. It works out anew, from the runs, all that new runs can
// have changed, so repeats do no harm and any number of judges can share a store.
type Judge struct {
	db clickhouse.Conn
	// latest is for a store on which a pass of findings takes long. It judges the new runs alone, between those passes.
	findings, latest, nodes *chore
	findingsAreSlow         atomic.Bool
}

// NewJudge returns a judge that works while [Judge.Run] does. It begins with what the
// last one left, which may have ended between an insert and its pass.
func NewJudge(ctx context.Context, db clickhouse.Conn) (*Judge, error) {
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
	var (
		left news
		rows uint64
	)
	err := db.QueryRow(ctx, `
		WITH assumeNotNull((SELECT max(judged_until) FROM stored_passes)) AS mark
		SELECT mark, min(started_second), count() FROM (
			SELECT started_second FROM stored_runs WHERE stored_at >= mark
			UNION ALL SELECT started_second FROM stored_findings WHERE stored_at >= mark AND NOT compared
			UNION ALL SELECT now() FROM stored_findings WHERE stored_at >= mark
			UNION ALL SELECT now() FROM stored_labels WHERE stored_at >= mark)`).Scan(&left.storedSince, &left.earliest, &rows)
	if err != nil {
		return nil, fmt.Errorf("find the runs that are not judged yet: %w", err)
	}
	if rows > 0 {
		j.note(left)
	}
	return j, nil
}

// Run follows what the worker stores, until ctx ends.
func (j *Judge) Run(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	for _, c := range []*chore{j.findings, j.latest, j.nodes} {
		running.Go(func() { c.follow(ctx, log) })
	}
	for sleep(ctx, markInterval) {
		_ = j.mark(ctx) // Without it the next start only does more.
	}
	running.Wait()
}

func (j *Judge) mark(ctx context.Context) error {
	// An insert that is on its way has not been noted yet. Findings come first, as their pass makes news for the nodes.
	until := j.nodes.doneUntil(j.findings.doneUntil(time.Now().Add(-insertTimeout)))
	return j.exec(ctx, "INSERT INTO stored_passes SELECT "+timeLiteral(until))
}

// Failing reports whether a table is falling behind, because its last pass failed.
func (j *Judge) Failing() bool {
	return j.findings.failing.Load() || j.latest.failing.Load() || j.nodes.failing.Load()
}

func (j *Judge) note(n news) {
	j.nodes.note(n)
	j.findings.note(n)
	if j.findingsAreSlow.Load() {
		j.latest.note(n)
	}
}

// settle returns once all that the runs from start on can change is stored.
func (j *Judge) settle(ctx context.Context, start time.Time) error {
	n := news{time.Now().Add(-insertTimeout), start} // A run can be read a moment before it is noted.
	j.findings.note(n)
	j.nodes.note(n)
	if _, err := j.findings.pass(ctx); err != nil {
		return err
	}
	_, err := j.nodes.pass(ctx)
	return err
}
