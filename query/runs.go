package query

import (
	"context"
	"reflect"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// summaryColumns lists the columns of the runs view that a summary holds.
var summaryColumns = columnsOf[diagnose.Summary]()

func columnsOf[Row any]() string {
	var names []string
	for field := range reflect.TypeFor[Row]().Fields() {
		names = append(names, field.Tag.Get("ch"))
	}
	return strings.Join(names, ", ")
}

// isRun filters by the sorting key, which is far quicker than by the id's text.
const isRun = "certname = $1 AND started_second = $2 AND transaction_hash = $3"

// RunDetail is all that is known of one run.
type RunDetail struct {
	diagnose.Summary
	SlowestResources []string  `ch:"slowest_resources"`
	SlowestSeconds   []float64 `ch:"slowest_seconds"`

	Events []diagnose.Event
	Logs   []LogLine
	// Flapping and Churn are nil unless the run did so, alone or with others.
	Flapping *Flapping
	Churn    *Churn
	Compared []Compared
}

// LogLine is a row of the run_logs view.
type LogLine struct {
	Line    uint32     `ch:"line"`
	Time    *time.Time `ch:"time"`
	Level   string     `ch:"level"`
	Source  string     `ch:"source"`
	Message string     `ch:"message"`
}

// Flapping is a row of the flapping_runs view.
type Flapping struct {
	AcrossRuns   bool     `ch:"across_runs"`
	Environments []string `ch:"environments"`
}

// Churn is a row of the plugin_churn view.
type Churn struct {
	AcrossRuns      bool     `ch:"across_runs"`
	PluginsRestored uint64   `ch:"plugins_restored"`
	Seconds         *float64 `ch:"churn_seconds"`
}

// Compared is a row of the compared_findings view.
type Compared struct {
	Kind   string `ch:"kind"`
	Detail string `ch:"detail"`
	// OtherRunID is the run that this one was held against, if it was one.
	OtherRunID string `ch:"other_run_id"`
}

// Run returns one run, or [ErrNotFound].
func (s *Store) Run(ctx context.Context, id run.ID) (RunDetail, error) {
	key := []any{id.Certname, id.Second.Unix(), id.Transaction}
	detail, err := selectOne[RunDetail](ctx, s, "the run",
		"SELECT "+summaryColumns+", slowest_resources, slowest_seconds FROM runs WHERE "+isRun, key...)
	if err != nil {
		return detail, err
	}
	detail.Events, err = selectAll[diagnose.Event](ctx, s, "the run's events",
		"SELECT "+columnsOf[diagnose.Event]()+" FROM run_events WHERE "+isRun+" ORDER BY position", key...)
	if err != nil {
		return detail, err
	}
	detail.Logs, err = selectAll[LogLine](ctx, s, "the run's log",
		"SELECT "+columnsOf[LogLine]()+" FROM run_logs WHERE "+isRun+" ORDER BY line", key...)
	if err != nil {
		return detail, err
	}

	var (
		flapping []Flapping
		churn    []Churn
	)
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() (err error) { flapping, err = verdicts[Flapping](ctx, s, "flapping_runs", id); return err })
	reads.Go(func() (err error) { churn, err = verdicts[Churn](ctx, s, "plugin_churn", id); return err })
	reads.Go(func() (err error) {
		detail.Compared, err = verdicts[Compared](ctx, s, "compared_findings", id)
		return err
	})
	err = reads.Wait()
	detail.Flapping, detail.Churn = onlyRow(flapping), onlyRow(churn)
	return detail, err
}

// verdicts returns a run's rows in a detection's view.
func verdicts[Row any](ctx context.Context, s *Store, view string, id run.ID) ([]Row, error) {
	second := Range{id.Second, id.Second.Add(time.Second)}
	return selectAll[Row](ctx, s, view,
		"SELECT "+columnsOf[Row]()+" FROM "+view+"("+second.viewArguments()+") WHERE certname = ? AND run_id = ? ORDER BY ALL",
		id.Certname, id.String())
}

func onlyRow[Row any](rows []Row) *Row {
	if len(rows) == 0 {
		return nil
	}
	return &rows[0]
}

// HistoryFilter picks a page of one node's runs.
type HistoryFilter struct {
	Certname string
	// Before is the last run of the previous page, if any.
	Before *run.ID
	Limit  int
}

// History returns a node's runs, newest first. Their findings and churn include
// what shows only beside other runs.
func (s *Store) History(ctx context.Context, filter HistoryFilter) ([]diagnose.Summary, error) {
	where, args := "certname = ?", []any{filter.Certname}
	if before := filter.Before; before != nil {
		where += " AND (toInt64(started_second), transaction_hash) < (?, ?)"
		args = append(args, before.Second.Unix(), before.Transaction)
	}
	runs, err := selectAll[diagnose.Summary](ctx, s, "the node's runs",
		"SELECT "+summaryColumns+" FROM runs WHERE "+where+" ORDER BY started_second DESC, transaction_hash DESC LIMIT ?",
		append(args, filter.Limit)...)
	if len(runs) == 0 {
		return nil, err
	}

	type runFindings struct {
		RunID        string   `ch:"run_id"`
		Kinds        []string `ch:"kinds"`
		ChurnSeconds *float64 `ch:"churn_seconds"`
	}
	page := Range{*runs[len(runs)-1].StartedAt, runs[0].StartedAt.Add(time.Second)}
	found, err := selectAll[runFindings](ctx, s, "the runs' findings", `
		SELECT run_id, arraySort(groupUniqArray(kind)) AS kinds, max(seconds) AS churn_seconds
		FROM run_findings(`+page.viewArguments()+`) WHERE certname = ? GROUP BY run_id`, filter.Certname)
	byRun := map[string]runFindings{}
	for _, row := range found {
		byRun[row.RunID] = row
	}
	for i := range runs {
		if row, ok := byRun[runs[i].RunID]; ok {
			runs[i].Findings, runs[i].ChurnSeconds = row.Kinds, row.ChurnSeconds
		}
	}
	return runs, err
}
