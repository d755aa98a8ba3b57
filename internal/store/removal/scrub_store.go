package removal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rows"
)

// storeScrub redacts stored rows, and stores each again under its old version.
type storeScrub struct {
	DB    clickhouse.Conn
	Rules redact.Rules
	// Write is false for a scrub that only counts.
	Write bool
	// Changed is told of each row's node, and of its texts as they are before and after.
	Changed func(certname string, before, after []string)
	// Retitled is told of a problem's message or remedy that goes, where the rules alone would not make the new one of it.
	Retitled func(message string)

	// Runs counts those that change, Earliest is their first start, and Records counts the other rows.
	Runs, Records int
	Earliest      time.Time
}

// Run goes through the store, from the newest day to the oldest.
func (s *storeScrub) Run(ctx context.Context) error {
	s.Earliest = time.Now()
	if err := s.scrubRecords(ctx); err != nil {
		return err
	}
	if err := s.rewordCompiles(ctx, "true", s.Rules.Logs); err != nil {
		return err
	}
	days, err := store.Days(ctx, s.DB, "stored_runs")
	if err != nil {
		return err
	}
	for _, day := range slices.Backward(days) {
		if err := rows.Rewrite(ctx, s.DB, store.OnDay(day), s.scrubRun); err != nil {
			return fmt.Errorf("scrub the runs of %s: %w", day, err)
		}
	}
	return nil
}

func (s *storeScrub) scrubRecords(ctx context.Context) error {
	err := scrubTable(ctx, s, "stored_labels", func(row *rows.Label) (string, []string, []string) {
		before := row.Value
		row.Value, row.StoredAt = s.Rules.Named(row.Name, row.Value), time.Now()
		return row.Certname, []string{before}, []string{row.Value}
	})
	if err != nil {
		return err
	}
	err = scrubTable(ctx, s, "stored_heartbeats", func(row *rows.Heartbeat) (string, []string, []string) {
		before := row.DisabledReason
		row.DisabledReason = s.Rules.Text(before)
		return row.Certname, []string{before}, []string{row.DisabledReason}
	})
	if err != nil {
		return err
	}
	err = scrubTable(ctx, s, "stored_variables", func(row *rows.Variables) (string, []string, []string) {
		before := slices.Concat(row.Empty, row.Set)
		for _, names := range [][]string{row.Empty, row.Set} {
			for i, name := range names {
				names[i] = s.Rules.Text(name)
			}
		}
		row.StoredAt = time.Now()
		return row.Certname, before, slices.Concat(row.Empty, row.Set)
	})
	if err != nil {
		return err
	}
	if err := s.rewordRefusals(ctx, s.Rules.Text); err != nil {
		return err
	}
	return scrubTable(ctx, s, "stored_shippers", func(row *rows.Shipper) (string, []string, []string) {
		before := slices.Clone(row.Reasons)
		for i, reason := range before {
			row.Reasons[i] = s.Rules.Text(reason)
		}
		return row.Certname, before, row.Reasons
	})
}

func (s *storeScrub) rewordRefusals(ctx context.Context, reword func(string) string) error {
	return scrubTable(ctx, s, "stored_refusals", func(row *rows.Refusal) (string, []string, []string) {
		before := row.Reason
		row.Reason = reword(before)
		return row.Sender, []string{before}, []string{row.Reason}
	})
}

// rewordCompiles goes through those that meet the condition, a day at a time.
func (s *storeScrub) rewordCompiles(ctx context.Context, condition string, reword func([]run.Log) []run.Log) error {
	days, err := store.Days(ctx, s.DB, compilesTable)
	for _, day := range days {
		if err != nil {
			break
		}
		err = scrubRows(ctx, s, compilesTable, condition+" AND "+store.OnDay(day), func(row *rows.Compile) (string, []string, []string) {
			before := row.Texts()
			*row = *row.Reworded(reword)
			return row.Certname, before, row.Texts()
		})
	}
	return err
}

func scrubTable[Row any](ctx context.Context, s *storeScrub, table string, change func(*Row) (certname string, before, after []string)) error {
	return scrubRows(ctx, s, table, "true", change)
}

func scrubRows[Row any](ctx context.Context, s *storeScrub, table, condition string, change func(*Row) (certname string, before, after []string)) error {
	var changed []*Row
	err := store.Each(ctx, s.DB, "SELECT * FROM "+table+" FINAL WHERE "+condition, func(row *Row) error {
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

// scrubRun returns the row to store, if there is one.
func (s *storeScrub) scrubRun(row *rows.Run) *rows.Run {
	after := row.Redacted(s.Rules)
	was, is := row.Texts(), after.Texts()
	if slices.Equal(was, is) {
		return nil
	}
	s.Changed(row.Certname, was, is)
	s.tellRetitled(row, after)
	if s.Runs++; row.StartedSecond.Before(s.Earliest) {
		s.Earliest = row.StartedSecond
	}
	if !s.Write {
		return nil
	}
	return after
}

func (s *storeScrub) tellRetitled(before, after *rows.Run) {
	var texts []string
	for _, symptom := range after.Symptoms() {
		texts = append(texts, symptom.Message, symptom.Remedy)
	}
	for _, old := range before.Symptoms() {
		for _, text := range []string{old.Message, old.Remedy} {
			if !slices.Contains(texts, s.Rules.Text(text)) {
				s.Retitled(text)
			}
		}
	}
}
