package rows

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// Replace stores runs of one day again, and takes back the findings that they no longer have.
func Replace(ctx context.Context, db clickhouse.Conn, onDay string, runs []*Run) error {
	if len(runs) == 0 {
		return nil
	}
	type key struct {
		run.ID
		kind, subject string
	}
	keyOf := func(f *Finding) key {
		return key{run.ID{Certname: f.Certname, Second: f.StartedSecond.UTC(), Transaction: f.TransactionHash}, f.Kind, f.Subject}
	}
	var (
		batch    = Batch{StoredAt: time.Now()}
		replaced = map[run.ID]uint64{}
		renewed  = map[key]bool{}
	)
	for _, row := range runs {
		batch.AddRun(row)
		replaced[run.ID{Certname: row.Certname, Second: row.StartedSecond.UTC(), Transaction: row.TransactionHash}] = row.Fullness
	}
	for _, finding := range batch.findings {
		renewed[keyOf(finding)] = true
	}
	// An error's text is part of its key, so a new one does not replace the old one, which has to be taken back.
	err := store.Each(ctx, db, "SELECT * FROM stored_findings FINAL WHERE holds AND NOT compared AND "+onDay+betweenNodes(runs), func(old *Finding) error {
		if fullness, known := replaced[keyOf(old).ID]; known && old.Version <= fullness && !renewed[keyOf(old)] {
			old.Holds, old.StoredAt = false, batch.StoredAt
			batch.findings = append(batch.findings, old)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return batch.Write(ctx, db)
}

// betweenNodes narrows a day's rows well, since runs are read in about the order of their nodes.
func betweenNodes(runs []*Run) string {
	first, last := runs[0].Certname, runs[0].Certname
	for _, row := range runs {
		first, last = min(first, row.Certname), max(last, row.Certname)
	}
	return " AND certname BETWEEN " + store.Quote(first) + " AND " + store.Quote(last)
}
