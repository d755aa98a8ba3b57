package query

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// ListedRun is a run as a list shows it.
type ListedRun struct {
	RunID              string    `json:"run_id" ch:"run_id"`
	Certname           string    `json:"certname" ch:"certname"`
	StartedAt          time.Time `json:"started_at" ch:"started_at"`
	ReceivedAt         time.Time `json:"received_at" ch:"received_at"`
	ClockAhead         bool      `json:"-" ch:"clock_ahead"`
	Status             string    `json:"status" ch:"status"`
	Noop               *bool     `json:"noop" ch:"noop"`
	Environment        string    `json:"environment" ch:"environment"`
	SyncedEnvironments []string  `json:"synced_environments" ch:"synced_environments"`
	CatalogSource      string    `json:"catalog_source" ch:"catalog_source"`
	CodeCommit         string    `json:"code_commit" ch:"code_commit"`
	Cause              string    `json:"cause" ch:"cause"`
	Reason             string    `json:"reason" ch:"reason"`
	DurationSeconds    *float64  `json:"duration_seconds" ch:"duration_seconds"`
	ResourcesChanged   *uint32   `json:"resources_changed" ch:"resources_changed"`
	ResourcesFailed    *uint32   `json:"resources_failed" ch:"resources_failed"`
	ResourcesSkipped   *uint32   `json:"-" ch:"resources_skipped"`
	ResourcesPending   uint32    `json:"resources_pending" ch:"resources_pending"`
	Preview            bool      `json:"preview" ch:"preview"`
	// After [Annotate], these take in what shows only beside other runs.
	Findings     []string `json:"findings" ch:"findings"`
	ChurnSeconds *float64 `json:"churn_seconds" ch:"churn_seconds"`
	// Match is the first log line or resource that the filter's text was found in.
	Match string `json:"match" ch:"-"`
}

// IsNoop reports whether the run is known to have been a no-op.
func (r ListedRun) IsNoop() bool { return r.Noop != nil && *r.Noop }

// Key is where the next page begins.
func (r ListedRun) Key() string { return r.RunID }

// Runs has them all, newest first.
func Runs(filter RunFilter) Query[ListedRun] { return someRuns(filter, 0) }

func someRuns(filter RunFilter, rows int, terms ...string) Query[ListedRun] {
	where := filter.conditions()
	where.add(terms...)
	return newQuery[ListedRun]("the runs", filter.selectFrom(columnsOf[ListedRun]()), where.where(),
		"ORDER BY dated_second DESC, started_second DESC, certname DESC, transaction_hash DESC", limit(rows))
}

// ReadRuns returns the rows of [Runs] that come after one, and reads no further back than it must.
func ReadRuns(ctx context.Context, db clickhouse.Conn, filter RunFilter, after *run.ID, rows int) ([]ListedRun, error) {
	var beyond []string
	if after != nil {
		dated, err := newQuery[Extent]("the list's place",
			"SELECT ifNull(minOrNull(dated_second), "+store.Time(after.Second)+"::DateTime('UTC')) AS last FROM runs WHERE "+isOneOf(*after)).One(ctx, db)
		if err != nil {
			return nil, err
		}
		if dated.Last.Before(filter.Until) {
			filter.Until = dated.Last.Add(time.Second)
		}
		beyond = append(beyond, fmt.Sprintf("(toInt64(dated_second), toInt64(started_second), certname, transaction_hash) < (%d, %d, %s, %d)",
			dated.Last.Unix(), after.Second.Unix(), store.Quote(after.Certname), after.Transaction))
	}
	first := time.Hour
	if filter.Certname != "" {
		first = 2 * day
	}
	if filter.Text != "" {
		ctx = searching(ctx, clickhouse.Settings{})
	}
	runs := []ListedRun{}
	for stretch := range filter.backwards(first) {
		filter.Range = stretch
		more, err := someRuns(filter, rows-len(runs), beyond...).All(ctx, db)
		if runs = append(runs, more...); err != nil || len(runs) == rows {
			return runs, err
		}
	}
	return runs, nil
}

// searching keeps one small part that may have the text from making ClickHouse read all the parts that it overlaps.
// That is safe, because a run's newer copy has all the lines of the older.
func searching(ctx context.Context, settings clickhouse.Settings) context.Context {
	settings["use_skip_indexes_if_final_exact_mode"] = 0
	return clickhouse.Context(ctx, clickhouse.WithSettings(settings))
}

// RunTotals counts runs and their nodes.
type RunTotals struct {
	Runs  uint64 `json:"runs" ch:"runs"`
	Nodes uint64 `json:"nodes" ch:"nodes"`
}

// maxLogsCounted is about what a core searches in a second.
const maxLogsCounted = 1_000_000

// CountRuns counts all that [Runs] would list. It returns nil for a search that would have to read too many logs.
func CountRuns(ctx context.Context, db clickhouse.Conn, filter RunFilter) (*RunTotals, error) {
	where := filter.conditions()
	count := newQuery[RunTotals]("the number of runs", filter.selectFrom("count() AS runs, uniqExact(cityHash64(certname)) AS nodes"), where.where())
	switch {
	case len(where) == 0:
		count.SQL = joinLines("WITH (SELECT groupArray(date) FROM (SELECT toDate(started_second) AS date FROM stored_runs GROUP BY date HAVING count() > 0)) AS stored_days",
			"SELECT sum(arraySum(mapValues(mapFilter((day, count) -> has(stored_days, day), runs_by_day)))) AS runs, count() AS nodes",
			"FROM stored_nodes FINAL WHERE "+hasRuns)
	case filter.Text != "":
		ctx = searching(ctx, clickhouse.Settings{"max_rows_to_read": maxLogsCounted})
	}
	totals, err := count.One(ctx, db)
	if store.HasCode(err, store.TooManyRows) {
		return nil, nil
	}
	return &totals, err
}

// Annotate completes a page of the runs that the filter picked.
func Annotate(ctx context.Context, db clickhouse.Conn, filter RunFilter, runs []ListedRun) error {
	if len(runs) == 0 {
		return nil
	}
	ids, byID := make([]run.ID, len(runs)), map[string]*ListedRun{}
	for i := range runs {
		id, err := run.ParseID(runs[i].RunID)
		if err != nil {
			return err
		}
		ids[i], byID[runs[i].RunID] = id, &runs[i]
	}
	found, err := newQuery[ListedRun]("the runs' findings",
		"SELECT run_id, arraySort(groupUniqArray(kind)) AS findings, max(p.churn_seconds) AS churn_seconds FROM run_problems AS p",
		"WHERE kind != 'error' AND "+isOneOf(ids...)+" GROUP BY run_id").All(ctx, db)
	for _, row := range found {
		listed := byID[row.RunID]
		listed.Findings = row.Findings
		if row.ChurnSeconds != nil {
			listed.ChurnSeconds = row.ChurnSeconds
		}
	}
	if err != nil || filter.Text+filter.Resource+filter.Change == "" {
		return err
	}

	view, resourceMatches := filter.resourceMatches()
	first := "min(concat(subject, ': ', message)) AS text FROM " + view + " WHERE " + resourceMatches
	if filter.Text != "" {
		first = "argMin(if(source = 'Puppet', message, concat(source, ': ', message)), line) AS text FROM run_logs WHERE " + filter.lineMatches()
	}
	matches, err := newQuery[match]("what matched", "SELECT run_id, "+first+" AND "+isOneOf(ids...)+" GROUP BY run_id").All(ctx, db)
	for _, row := range matches {
		byID[row.RunID].Match = row.Text
	}
	return err
}

type match struct {
	RunID string `ch:"run_id"`
	Text  string `ch:"text"`
}
