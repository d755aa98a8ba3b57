package ingest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store/doubles"
	"github.com/runtrail/runtrail/internal/store/rows"
	"github.com/runtrail/runtrail/migrations/views"
)

// This file asks the store what it already has.

func idsOf(runs []*run.Run) []run.ID {
	ids := make([]run.ID, len(runs))
	for i, one := range runs {
		ids[i] = one.ID()
	}
	return ids
}

// storedFullness returns, by run id, how full the stored copies of the runs are. One that its node
// has sent under the name of its certificate is as full as can be, since another copy would be removed.
func (r *Receiver) storedFullness(ctx context.Context, ids []run.ID) (map[string]uint64, error) {
	fullness := map[string]uint64{}
	if len(ids) == 0 {
		return fullness, nil
	}
	var (
		certnames []string
		seconds   []int64
	)
	for _, id := range ids {
		certnames, seconds = append(certnames, id.Certname), append(seconds, id.Second.Unix())
	}
	var rows []struct {
		RunID    string `ch:"run_id"`
		Fullness uint64 `ch:"fullest"`
	}
	err := r.config.DB.Select(ctx, &rows, `
		SELECT id AS run_id, max(fullness) AS fullest FROM (
			SELECT run_id AS id, fullness FROM stored_runs WHERE certname IN $1 AND started_second IN $2
			UNION ALL
			SELECT `+views.RunID("started_second", "transaction_hash", "reported_host")+`, 4294967295 FROM stored_runs
			WHERE reported_host IN $1 AND started_second IN $2)
		GROUP BY id`, certnames, seconds)
	for _, row := range rows {
		fullness[row.RunID] = row.Fullness
	}
	return fullness, err
}

// withoutStoredLabels leaves out the labels that are stored, or that newer ones have replaced.
func (r *Receiver) withoutStoredLabels(ctx context.Context, labels []*run.Labels) ([]*run.Labels, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	var certnames []string
	for _, one := range labels {
		certnames = append(certnames, one.Certname)
	}
	var stored []rows.Label
	err := r.config.DB.Select(ctx, &stored, "SELECT certname, name, value, collected_at FROM stored_labels FINAL WHERE certname IN ?", certnames)
	storedAt := map[[2]string]time.Time{}
	for _, row := range stored {
		storedAt[[2]string{row.Certname, row.Name}] = row.CollectedAt
	}
	return slices.DeleteFunc(labels, func(one *run.Labels) bool {
		for name := range one.Values {
			if storedAt[[2]string{one.Certname, name}].Before(one.CollectedAt.Truncate(time.Millisecond)) {
				return false
			}
		}
		return true
	}), err
}

// withoutStoredCompiles leaves out those that are stored, in either of their tables.
func (r *Receiver) withoutStoredCompiles(ctx context.Context, compiles []*run.Compile) ([]*run.Compile, error) {
	var lines []uint32
	times := make([]int64, len(compiles))
	for i, one := range compiles {
		times[i], lines = one.At.UnixMilli(), append(lines, one.Line)
	}
	if len(compiles) == 0 {
		return nil, nil
	}
	var stored []rows.Logged
	err := r.config.DB.Select(ctx, &stored, `
		SELECT logged_at, line_id FROM (
			SELECT logged_at, line_id FROM stored_compiles WHERE started_second BETWEEN $1 AND $2 UNION ALL SELECT logged_at, line_id FROM stored_variables)
		WHERE toUnixTimestamp64Milli(logged_at) IN $3 AND line_id IN $4`, max(0, slices.Min(times)/1000-3600), slices.Max(times)/1000, times, lines)
	return slices.DeleteFunc(compiles, func(one *run.Compile) bool {
		return !one.IsWorthKeeping() || slices.ContainsFunc(stored, func(row rows.Logged) bool {
			return row.LoggedAt.UnixMilli() == one.At.UnixMilli() && row.LineID == one.Line
		})
	}), err
}

func middleOf(r *run.Run) time.Time {
	if len(r.Logs) == 0 || r.Logs[len(r.Logs)-1].Time.IsZero() {
		return r.StartedAt.Add(time.Duration(r.Timings["total"] * float64(time.Second) / 2))
	}
	return r.StartedAt.Add(r.Logs[len(r.Logs)-1].Time.Sub(r.StartedAt) / 2)
}

func inexactOf(runs []*run.Run) []*run.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(one *run.Run) bool { return one.Input == run.FromReport })
}

// withoutCovered leaves out the runs from logs and summaries that are stored under another id.
func (r *Receiver) withoutCovered(ctx context.Context, runs []*run.Run) ([]*run.Run, error) {
	var inexact []doubles.Inexact
	for _, one := range inexactOf(runs) {
		inexact = append(inexact, doubles.Inexact{ID: one.ID(), Middle: middleOf(one)})
	}
	covered, err := doubles.Covered(ctx, r.config.DB, inexact, diagnose.InputReport, run.FromLog, run.FromSummary)
	return slices.DeleteFunc(slices.Clone(runs), func(one *run.Run) bool {
		return one.Input != run.FromReport && slices.Contains(covered, one.ID())
	}), err
}

// completeHostNames gives a run that has only syslog's short host name to the
// stored node of that name, if there is exactly one.
func (r *Receiver) completeHostNames(ctx context.Context, runs []*run.Run) error {
	var short []string
	for _, one := range runs {
		if !strings.Contains(one.Certname, ".") {
			short = append(short, one.Certname)
		}
	}
	if len(short) == 0 {
		return nil
	}
	var nodes []struct {
		Host     string `ch:"host"`
		Certname string `ch:"only"`
	}
	err := r.config.DB.Select(ctx, &nodes, `
		SELECT splitByChar('.', toString(certname))[1] AS host, toString(any(certname)) AS only
		FROM (SELECT DISTINCT certname FROM stored_runs WHERE input = 'report')
		WHERE host IN ? GROUP BY host HAVING count() = 1`, short)
	for _, node := range nodes {
		for _, one := range runs {
			if one.Certname == node.Host {
				one.Certname = node.Certname
			}
		}
	}
	return err
}
