package rows

import (
	"context"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// rewriteSize is how many runs, log lines and events a rewrite holds before it writes them.
const rewriteSize = 50_000

// Rewrite stores again the runs that meet a condition on their key, as change returns them. It leaves those for which that is nil.
// Each keeps its fullness, so the views have the new row at once, and the disk has the old one until a merge.
func Rewrite(ctx context.Context, db clickhouse.Conn, where string, change func(*Run) *Run) error {
	var (
		changed []*Run
		size    int
	)
	err := store.Each(ctx, db, "SELECT *, run_id FROM stored_runs FINAL WHERE "+where, func(row *Run) (err error) {
		if row = change(row); row == nil {
			return nil
		}
		if changed, size = append(changed, row), size+len(row.LogLevel)+len(row.EventType)+1; size >= rewriteSize {
			err, changed, size = replace(ctx, db, where, changed), nil, 0
		}
		return err
	})
	if err != nil || len(changed) == 0 {
		return err
	}
	return replace(ctx, db, where, changed)
}

// replace also takes back the findings that the runs no longer have.
func replace(ctx context.Context, db clickhouse.Conn, where string, runs []*Run) error {
	first, last := runs[0].Certname, runs[0].Certname
	for _, row := range runs { // They are read in about the order of their nodes, so this narrows the search well.
		first, last = min(first, row.Certname), max(last, row.Certname)
	}
	stored, err := OwnFindings(ctx, db, where+BetweenNodes(first, last))
	if err != nil {
		return err
	}
	batch := Batch{StoredAt: time.Now()}
	for _, row := range runs {
		earlier := len(batch.findings)
		batch.AddRun(row)
		renewed := batch.findings[earlier:]
		// An error's text is part of its key, so a new one does not replace the old one.
		for _, old := range stored[row.ID()] {
			if old.Version <= row.Fullness && !slices.ContainsFunc(renewed, func(f *Finding) bool { return f.Key() == old.Key() }) {
				old.Holds, old.StoredAt = false, batch.StoredAt
				batch.findings = append(batch.findings, old)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, store.InsertTimeout) // The judge looks no further back for new rows.
	defer cancel()
	return batch.Write(ctx, db)
}

// OwnFindings returns what each run shows alone, for the runs that meet a condition on their key.
func OwnFindings(ctx context.Context, db clickhouse.Conn, where string) (map[run.ID][]*Finding, error) {
	byRun := map[run.ID][]*Finding{}
	err := store.Each(ctx, db, "SELECT * FROM stored_findings FINAL WHERE holds AND NOT compared AND "+where, func(f *Finding) error {
		byRun[f.Key().ID] = append(byRun[f.Key().ID], f)
		return nil
	})
	return byRun, err
}

// BetweenNodes is to be added to a condition.
func BetweenNodes(first, last string) string {
	return " AND certname BETWEEN " + store.Quote(first) + " AND " + store.Quote(last)
}
