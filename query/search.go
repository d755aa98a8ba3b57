package query

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// Any stands in a [RunFilter] for every finding or fallback, and every impact but none.
const Any = "any"

// RunFilter picks runs. What is empty picks them all, but for the range.
type RunFilter struct {
	Range
	NodeSet
	Certname string

	Status, Environment, Cause      string
	PuppetVersion, Compiler, Commit string
	Finding, Fallback, Impact       string
	Problem                         string
	// Resource is part of the name of one that changed, failed or would have changed.
	Resource string
	// Text is part of a line of the log, or of its source.
	Text string
	// Eventful leaves out the runs that did nothing and show nothing but a harmless fallback.
	Eventful bool
	Also     Condition
}

// scope has the conditions that every view of runs can take.
func (f RunFilter) scope() conditions {
	scope := f.Range.conditions()
	scope.add(f.nameConditions()...)
	scope.with("certname = %s", f.Certname)
	return scope
}

func (f RunFilter) conditions() conditions {
	scope := f.scope()
	where := scope
	if labels := f.labelConditions(); len(labels) > 0 {
		where.add("certname IN (SELECT certname FROM node_labels WHERE " + strings.Join(labels, " AND ") + ")")
	}
	where.with("status = %s", f.Status)
	where.with("(environment = %s OR has(synced_environments, %[1]s))", f.Environment)
	where.with("cause = %s", f.Cause)
	where.with("puppet_version = %s", f.PuppetVersion)
	where.with("compiler = %s", f.Compiler)
	where.with("code_commit = lower(left(%s, 7))", f.Commit)

	either := func(value, ifAny, format string) {
		if value == Any {
			where.add(ifAny)
		} else {
			where.with(format, value)
		}
	}
	either(f.Fallback, "notEmpty(fallbacks)", "has(fallbacks, %s)")
	either(f.Impact, "fallback_impact != 'none'", "notEmpty(fallbacks) AND fallback_impact = %s")

	switch f.Finding {
	case "":
	case Any:
		where.add(among("run_problems", scope, "kind != 'error'"))
	default:
		where.add(among("run_problems", scope, "kind = "+store.Quote(f.Finding)))
	}
	if f.Problem != "" {
		where.add(among("run_problems", scope, "problem_id = "+store.Quote(f.Problem)))
	}
	if f.Resource != "" {
		where.add(among("run_events", scope, f.resourceMatches()))
	}
	if f.Text != "" {
		where.add(among("run_logs", scope, f.lineMatches()))
	}
	where.also(f.Also)
	if f.Eventful {
		where.add("(status != 'unchanged' OR " + among("run_events", scope, "type NOT IN ('fallback', 'environment_switch')") + "\n    OR " + among("run_problems", scope, "impact != 'none'") + ")")
	}
	return where
}

func (f RunFilter) resourceMatches() string {
	return "startsWith(type, 'resource_') AND positionCaseInsensitiveUTF8(subject, " + store.Quote(f.Resource) + ") > 0"
}

func (f RunFilter) lineMatches() string {
	return fmt.Sprintf("(positionCaseInsensitiveUTF8(message, %s) > 0 OR positionCaseInsensitiveUTF8(source, %[1]s) > 0)", store.Quote(f.Text))
}

// ListedRun is a run as a list shows it.
type ListedRun struct {
	RunID              string    `json:"run_id" ch:"run_id"`
	Certname           string    `json:"certname" ch:"certname"`
	StartedAt          time.Time `json:"started_at" ch:"started_at"`
	ReceivedAt         time.Time `json:"received_at" ch:"received_at"`
	Status             string    `json:"status" ch:"status"`
	Noop               *bool     `json:"noop" ch:"noop"`
	Environment        string    `json:"environment" ch:"environment"`
	SyncedEnvironments []string  `json:"synced_environments" ch:"synced_environments"`
	CatalogSource      string    `json:"catalog_source" ch:"catalog_source"`
	CodeCommit         string    `json:"code_commit" ch:"code_commit"`
	Cause              string    `json:"cause" ch:"cause"`
	DurationSeconds    *float64  `json:"duration_seconds" ch:"duration_seconds"`
	ResourcesChanged   *uint32   `json:"resources_changed" ch:"resources_changed"`
	ResourcesFailed    *uint32   `json:"resources_failed" ch:"resources_failed"`
	// After [Annotate], these take in what shows only beside other runs.
	Findings     []string `json:"findings" ch:"findings"`
	ChurnSeconds *float64 `json:"churn_seconds" ch:"churn_seconds"`
	// Match is the first log line or resource that the filter's text was found in.
	Match string `json:"match" ch:"-"`
}

// Key is where the next page begins.
func (r ListedRun) Key() string { return r.RunID }

// Runs has the runs that come after one in the list, newest first. With no limit, it has them all.
func Runs(filter RunFilter, after *run.ID, rows int) Query[ListedRun] {
	if after != nil && after.Second.Before(filter.Until) {
		filter.Until = after.Second.Add(time.Second) // Which spares reading the newer days.
	}
	where := filter.conditions()
	if after != nil {
		where.add(fmt.Sprintf("(toInt64(started_second), certname, transaction_hash) < (%d, %s, %d)",
			after.Second.Unix(), store.Quote(after.Certname), after.Transaction))
	}
	return newQuery[ListedRun]("the runs",
		"SELECT "+columnsOf[ListedRun](), "FROM runs", where.where(),
		"ORDER BY started_second DESC, certname DESC, transaction_hash DESC", limit(rows))
}

// RunTotals counts runs and their nodes.
type RunTotals struct {
	Runs  uint64 `json:"runs" ch:"runs"`
	Nodes uint64 `json:"nodes" ch:"nodes"`
}

// CountRuns counts all that [Runs] would list.
func CountRuns(filter RunFilter) Query[RunTotals] {
	return newQuery[RunTotals]("the number of runs", "SELECT count() AS runs, uniqExact(certname) AS nodes FROM runs", filter.conditions().where())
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
	if err != nil || filter.Text == "" && filter.Resource == "" {
		return err
	}

	first := "argMin(concat(subject, ': ', message), position) AS text FROM run_events WHERE " + filter.resourceMatches()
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
