// Package rediagnosis diagnoses stored runs again, once the rules are newer than theirs.
//
// It goes from the newest day to the oldest, and notes each that is done. A rewritten run keeps the time of its
// arrival, so it is in no alert's window that it was not in before. The judge finds it like any new row.
package rediagnosis

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rows"
)

const (
	// A day is read in parts of about partSize runs. After each it rests restFactor times as long as that took.
	partSize, restFactor = 10_000, 3
	// lookInterval is for the runs that a process with older rules still stores.
	lookInterval, retryInterval = time.Hour, time.Minute
)

// changedBy has, for a version of the rules, a condition for all the runs that it can diagnose otherwise than the version before.
// The others need not be read. A version that is not here has them all read.
var changedBy = map[int]string{
	2: "hasAny(`event.type`, ['catalog_error', 'resource_noop']) OR input = 'summary'",
	3: "cause != 'none' OR status = 'failed' OR notEmpty(findings) OR resources_total IN (1, 7) OR arrayExists(level -> level NOT IN ('notice', 'info', 'debug'), `log.level`)" +
		" OR arrayExists(type -> startsWith(type, 'resource_'), `event.type`)",
	4: "has(`log.level`, 'warning')",
	5: "length(errors) > 100",
}

// isInDoubt is true for the runs that any rules since their own may diagnose otherwise, and for those that have today's.
var isInDoubt = func() string {
	doubts := []string{fmt.Sprintf("rules_version >= %d", diagnose.RulesVersion)}
	for version := 1; version <= diagnose.RulesVersion; version++ {
		doubts = append(doubts, fmt.Sprintf("rules_version < %d AND (%s)", version, cmp.Or(changedBy[version], "true")))
	}
	return "(" + strings.Join(doubts, " OR ") + ")"
}()

// Progress counts the runs that older rules diagnosed, and those of them that have been looked at.
type Progress struct {
	Runs uint64 `json:"runs"`
	Done uint64 `json:"done"`
	Day  string `json:"day"`
}

// Job is one process's part. Only one at a time may [Job.Run].
type Job struct {
	DB    clickhouse.Conn
	Queue *queue.Queue
	Log   *slog.Logger

	progress atomic.Pointer[Progress]
}

// Progress is nil while there is nothing to do.
func (j *Job) Progress() *Progress { return j.progress.Load() }

// Run keeps the stored runs up to date with the rules, until ctx ends.
func (j *Job) Run(ctx context.Context) {
	defer j.progress.Store(nil)
	for rest := time.Duration(0); pace.Sleep(ctx, rest); {
		rest = lookInterval
		if err := j.catchUp(ctx); err != nil && ctx.Err() == nil {
			j.Log.Error("cannot diagnose the stored runs again; trying again in a minute", "error", err)
			rest = retryInterval
		}
	}
}

func (j *Job) catchUp(ctx context.Context) error {
	var days []struct {
		Day  string `ch:"date"`
		Runs uint64 `ch:"runs"`
		Done bool   `ch:"done"`
	}
	err := j.DB.Select(store.InBackground(ctx), &days, `
		SELECT toString(day) AS date, runs, toBool(last_stored_at < stored_before) AS done
		FROM (SELECT toDate(started_second) AS day, count() AS runs, max(stored_at) AS last_stored_at FROM stored_runs WHERE rules_version < $1 AND `+isInDoubt+` GROUP BY day) AS older
		LEFT JOIN (SELECT day, stored_before FROM stored_rediagnoses FINAL WHERE rules_version = $1) AS noted USING (day)
		ORDER BY done DESC, day DESC`, diagnose.RulesVersion)
	if err != nil {
		return fmt.Errorf("find those with older rules: %w", err)
	}
	var progress Progress
	for _, day := range days {
		progress.Runs += day.Runs
	}
	for _, day := range days {
		if progress.Day = day.Day; !day.Done {
			j.Log.Info("diagnosing stored runs again, by newer rules", "day", day.Day, "done", progress.Done, "runs", progress.Runs)
			if err := j.diagnoseDay(ctx, progress); err != nil {
				return fmt.Errorf("the runs of %s: %w", day.Day, err)
			}
		}
		progress.Done += day.Runs
	}
	if j.progress.Swap(nil) != nil {
		j.Log.Info("all stored runs have been diagnosed again", "runs", progress.Runs)
	}
	return nil
}

func (j *Job) diagnoseDay(ctx context.Context, progress Progress) error {
	var parts []struct {
		First string `ch:"first"`
		Last  string `ch:"last"`
		Runs  uint64 `ch:"runs"`
	}
	settled, onDay := time.Now().Add(-store.InsertTimeout), store.OnDay(progress.Day)
	err := j.DB.Select(store.InBackground(ctx), &parts, `
		SELECT min(node) AS first, max(node) AS last, sum(older) AS runs
		FROM (
			SELECT toString(certname) AS node, countIf(rules_version < ?) AS older, sum(count()) OVER (ORDER BY node) AS running
			FROM stored_runs WHERE `+onDay+` AND `+isInDoubt+` GROUP BY node)
		GROUP BY intDiv(running, ?) ORDER BY first`, diagnose.RulesVersion, partSize)
	if err != nil {
		return err
	}
	for _, part := range parts {
		j.progress.Store(new(progress))
		var took time.Duration
		err := j.Queue.WhileRewriting(ctx, func(ctx context.Context) error {
			defer func(began time.Time) { took = time.Since(began) }(time.Now())
			return j.diagnosePart(ctx, onDay+rows.BetweenNodes(part.First, part.Last))
		})
		if err != nil {
			return err
		}
		progress.Done = min(progress.Done+part.Runs, progress.Runs)
		pace.Sleep(ctx, restFactor*took)
	}
	return j.DB.Exec(store.InBackground(ctx), "INSERT INTO stored_rediagnoses SELECT ?, ?, ?", progress.Day, diagnose.RulesVersion, settled.Unix())
}

// diagnosePart takes in the runs that have today's rules: one that was delivered again can still have its first findings.
func (j *Job) diagnosePart(ctx context.Context, where string) error {
	where += " AND (certname, started_second, transaction_hash) IN (SELECT certname, started_second, transaction_hash FROM stored_runs WHERE " + where + " AND " + isInDoubt + ")"
	findings, err := rows.OwnFindings(ctx, j.DB, where)
	if err != nil {
		return err
	}
	return rows.Rewrite(ctx, j.DB, where, func(row *rows.Run) *rows.Run {
		if row.RulesVersion > diagnose.RulesVersion {
			return nil
		}
		return row.Rediagnosed(findings[row.ID()])
	})
}
