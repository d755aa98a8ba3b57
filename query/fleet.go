package query

import (
	"context"
	"time"
)

// Extent is the stretch of time that the store covers.
type Extent struct {
	First time.Time `ch:"first"`
	Last  time.Time `ch:"last"`
}

// Extent returns when the first and the last run started, or [ErrNotFound] for an empty store.
func (s *Store) Extent(ctx context.Context) (Extent, error) {
	// Not through the view: repeats cannot change these, and the table has them in its index.
	return selectOne[Extent](ctx, s, "the stored range", `
		SELECT min(started_second) AS first, max(started_second) AS last FROM stored_runs HAVING count() > 0`)
}

// FallbackStep is the runs of one step of time.
type FallbackStep struct {
	Time         time.Time `ch:"time"`
	Runs         uint64    `ch:"runs"`
	FallbackRuns uint64    `ch:"fallback_runs"`
	// HarmfulRuns are the fallback runs that had an impact.
	HarmfulRuns uint64 `ch:"harmful_runs"`
}

// FallbackRate returns the steps in which any run started, oldest first.
func (s *Store) FallbackRate(ctx context.Context, r Range, step time.Duration) ([]FallbackStep, error) {
	return selectAll[FallbackStep](ctx, s, "the fallback rate", `
		SELECT time, runs, fallback_runs, harmful_runs
		FROM fallback_rate(`+r.viewArguments()+`, step = ?) ORDER BY time`, int(step.Seconds()))
}

// ChurnStep is the plugin churn of one step of time.
type ChurnStep struct {
	Time    time.Time `ch:"time"`
	Runs    uint64    `ch:"runs"`
	Seconds float64   `ch:"seconds"`
}

// ChurnTime returns the steps in which any run churned, oldest first.
func (s *Store) ChurnTime(ctx context.Context, r Range, step time.Duration) ([]ChurnStep, error) {
	return selectAll[ChurnStep](ctx, s, "the time lost to churn", `
		SELECT toDateTime(intDiv(toUInt32(started_at), $1) * $1, 'UTC') AS time, count() AS runs, sum(ifNull(churn_seconds, 0)) AS seconds
		FROM plugin_churn(`+r.viewArguments()+`) GROUP BY time ORDER BY time`, int(step.Seconds()))
}

// Finding is a row of the findings view: one kind of finding on one node.
type Finding struct {
	Kind      string    `ch:"kind"`
	Certname  string    `ch:"certname"`
	FirstSeen time.Time `ch:"first_seen"`
	LastSeen  time.Time `ch:"last_seen"`
	Runs      uint64    `ch:"runs"`
	Active    bool      `ch:"active"`
	LastRunID string    `ch:"last_run_id"`
	// Detail describes the last run that had the finding.
	Detail       string   `ch:"detail"`
	ChurnSeconds *float64 `ch:"churn_seconds"`
}

// Findings returns active findings first, then the most costly and the most
// frequent. An empty certname means every node.
func (s *Store) Findings(ctx context.Context, r Range, certname string) ([]Finding, error) {
	return selectAll[Finding](ctx, s, "the findings", `
		SELECT kind, certname, first_seen, last_seen, runs, active, last_run_id, detail, churn_seconds
		FROM findings(`+r.viewArguments()+`)
		WHERE $1 = '' OR certname = $1
		ORDER BY active DESC, churn_seconds DESC, runs DESC, last_seen DESC, certname, kind`, certname)
}
