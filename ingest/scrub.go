package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// scrubSize is how many log lines and events a scrub holds before it writes them.
const scrubSize = 50_000

// Scrub redacts stored rows. It stores each again under its old version, so the
// views have the new one at once, and the disk has the old one until a merge.
type Scrub struct {
	DB    clickhouse.Conn
	Rules redact.Rules
	// Write is false for a scrub that only counts.
	Write bool
	// Changed is told of each row's node, and of its texts as they are before and after.
	Changed func(certname string, before, after []string)
	// Retitled is told of a problem's message that goes, where the rules alone would not make the new one of it.
	Retitled func(message string)

	// Runs counts those that change, Earliest is their first start, and Records counts the other rows.
	Runs, Records int
	Earliest      time.Time
}

// Run goes through the store, from the newest day to the oldest.
func (s *Scrub) Run(ctx context.Context) error {
	s.Earliest = time.Now()
	if err := s.scrubRecords(ctx); err != nil {
		return err
	}
	days, err := store.Days(ctx, s.DB, "stored_runs")
	if err != nil {
		return err
	}
	for _, day := range slices.Backward(days) {
		if err := s.scrubDay(ctx, day); err != nil {
			return fmt.Errorf("scrub the runs of %s: %w", day, err)
		}
	}
	return nil
}

func (s *Scrub) scrubRecords(ctx context.Context) error {
	err := scrubTable(ctx, s, "stored_labels", func(row *labelRow) (string, []string, []string) {
		before := row.Value
		row.Value, row.StoredAt = s.Rules.Named(row.Name, row.Value), time.Now()
		return row.Certname, []string{before}, []string{row.Value}
	})
	if err != nil {
		return err
	}
	err = scrubTable(ctx, s, "stored_heartbeats", func(row *heartbeatRow) (string, []string, []string) {
		before := row.DisabledReason
		row.DisabledReason = s.Rules.Text(before)
		return row.Certname, []string{before}, []string{row.DisabledReason}
	})
	if err != nil {
		return err
	}
	return scrubTable(ctx, s, "stored_shippers", func(row *shipperRow) (string, []string, []string) {
		before := slices.Clone(row.Reasons)
		for i, reason := range before {
			row.Reasons[i] = s.Rules.Text(reason)
		}
		return row.Certname, before, row.Reasons
	})
}

func scrubTable[Row any](ctx context.Context, s *Scrub, table string, change func(*Row) (certname string, before, after []string)) error {
	var changed []*Row
	err := store.Each(ctx, s.DB, "SELECT * FROM "+table+" FINAL", func(row *Row) error {
		if certname, before, after := change(row); !slices.Equal(before, after) {
			s.Changed(certname, before, after)
			changed = append(changed, row)
		}
		return nil
	})
	if s.Records += len(changed); err != nil || !s.Write {
		return err
	}
	return store.Insert(ctx, s.DB, table, changed)
}

func (s *Scrub) scrubDay(ctx context.Context, day string) error {
	var (
		changed []*runRow
		size    int
	)
	onDay := store.OnDay(day)
	err := store.Each(ctx, s.DB, "SELECT *, run_id FROM stored_runs FINAL WHERE "+onDay, func(row *runRow) (err error) {
		after := row.redacted(s.Rules)
		was, is := row.texts(), after.texts()
		if slices.Equal(was, is) {
			return nil
		}
		s.Changed(row.Certname, was, is)
		after.Errors = diagnose.ErrorSignatures(after.Certname, after.diagnosis().Events)
		s.tellRetitled(row, after)
		if s.Runs++; row.StartedSecond.Before(s.Earliest) {
			s.Earliest = row.StartedSecond
		}
		if changed, size = append(changed, after), size+len(row.LogLevel)+len(row.EventType)+1; size >= scrubSize {
			err, changed, size = s.replace(ctx, onDay, changed), nil, 0
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.replace(ctx, onDay, changed)
}

func (s *Scrub) tellRetitled(before, after *runRow) {
	symptoms := after.diagnosis().Symptoms()
	for _, old := range before.diagnosis().Symptoms() {
		reworded := s.Rules.Text(old.Message)
		if !slices.ContainsFunc(symptoms, func(symptom diagnose.Symptom) bool { return symptom.Message == reworded }) {
			s.Retitled(old.Message)
		}
	}
}

// replace writes the runs last, so that a scrub which is cut short finds them again.
func (s *Scrub) replace(ctx context.Context, onDay string, runs []*runRow) error {
	if !s.Write || len(runs) == 0 {
		return nil
	}
	type key struct {
		run.ID
		kind, subject string
	}
	keyOf := func(f *findingRow) key {
		return key{run.ID{Certname: f.Certname, Second: f.StartedSecond.UTC(), Transaction: f.TransactionHash}, f.Kind, f.Subject}
	}
	var (
		rows     = insertion{runs: runs, began: time.Now()}
		replaced = map[run.ID]uint64{}
		renewed  = map[key]bool{}
	)
	for _, row := range runs {
		row.StoredAt = rows.began
		replaced[run.ID{Certname: row.Certname, Second: row.StartedSecond.UTC(), Transaction: row.TransactionHash}] = row.Fullness
		for _, symptom := range row.diagnosis().Symptoms() {
			finding := newFindingRow(row, symptom)
			rows.findings, renewed[keyOf(finding)] = append(rows.findings, finding), true
		}
	}
	// An error's text is part of its key, so a new one does not replace the old one, which has to be taken back.
	err := store.Each(ctx, s.DB, "SELECT * FROM stored_findings FINAL WHERE holds AND NOT compared AND "+onDay+betweenNodes(runs), func(old *findingRow) error {
		if fullness, known := replaced[keyOf(old).ID]; known && old.Version <= fullness && !renewed[keyOf(old)] {
			old.Holds, old.StoredAt = false, rows.began
			rows.findings = append(rows.findings, old)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return rows.write(ctx, s.DB)
}

// betweenNodes narrows a day's rows well, since runs are read in about the order of their nodes.
func betweenNodes(runs []*runRow) string {
	first, last := runs[0].Certname, runs[0].Certname
	for _, row := range runs {
		first, last = min(first, row.Certname), max(last, row.Certname)
	}
	return " AND certname BETWEEN " + store.Quote(first) + " AND " + store.Quote(last)
}
