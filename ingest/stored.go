package ingest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store/rows"
)

// This file asks the store what it already has.

func idsOf(runs []*run.Run) []run.ID {
	ids := make([]run.ID, len(runs))
	for i, one := range runs {
		ids[i] = one.ID()
	}
	return ids
}

// storedFullness returns, by run id, how full the stored copies of the runs are.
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
		SELECT run_id, max(fullness) AS fullest FROM stored_runs
		WHERE certname IN ? AND started_second IN ?
		GROUP BY run_id`, certnames, seconds)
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

// stretch is when a run took place.
type stretch struct {
	RunID    string    `ch:"run_id"`
	Certname string    `ch:"certname"`
	Second   time.Time `ch:"started_second"`
	Seconds  float64   `ch:"seconds"`
}

// holds allows for the fraction cut off the start, and for a closing line that
// follows the end. A node has one run at a time, so a run that holds the middle of
// another is the same run.
func (s stretch) holds(moment time.Time) bool {
	return !moment.Before(s.Second) && moment.Sub(s.Second).Seconds() <= s.Seconds+2
}

func middleOf(r *run.Run) time.Time {
	if len(r.Logs) == 0 || r.Logs[len(r.Logs)-1].Time.IsZero() {
		return r.StartedAt.Add(time.Duration(r.Timings["total"] * float64(time.Second) / 2))
	}
	return r.StartedAt.Add(r.Logs[len(r.Logs)-1].Time.Sub(r.StartedAt) / 2)
}

// withoutCovered leaves out the runs from logs and summaries that are stored under
// another id. Neither has a report's exact start or its transaction.
func (r *Receiver) withoutCovered(ctx context.Context, runs []*run.Run) ([]*run.Run, error) {
	inexact := slices.DeleteFunc(slices.Clone(runs), func(one *run.Run) bool { return one.Input == run.FromReport })
	if len(inexact) == 0 {
		return runs, nil
	}
	if err := r.completeHostNames(ctx, inexact); err != nil {
		return nil, err
	}
	var (
		certnames []string
		days      []string
	)
	for _, one := range inexact {
		certnames = append(certnames, one.Certname)
		days = append(days, one.StartedAt.UTC().Format(time.DateOnly), one.StartedAt.UTC().AddDate(0, 0, -1).Format(time.DateOnly))
	}
	var stored []stretch
	err := r.config.DB.Select(ctx, &stored, `
		SELECT run_id, certname, started_second, assumeNotNull(duration_seconds) AS seconds FROM runs
		WHERE certname IN ? AND toDate(started_second) IN ? AND duration_seconds IS NOT NULL`, certnames, days)
	byNode := map[string][]stretch{}
	for _, s := range stored {
		byNode[s.Certname] = append(byNode[s.Certname], s)
	}
	return slices.DeleteFunc(slices.Clone(runs), func(one *run.Run) bool {
		return one.Input != run.FromReport && slices.ContainsFunc(byNode[one.Certname], func(s stretch) bool {
			return s.holds(middleOf(one)) && s.RunID != one.ID().String()
		})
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
