package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// WindowOutcomes lists what can become of a node in a change window, those to act on first.
var WindowOutcomes = []string{"never_ran", "failed", "fell_back", "other_code", "noop", "unknown", "late", "late_for_churn", "in_time"}

// Window is a change window, and the nodes that were to take the change.
type Window struct {
	Range
	NodeSet
	Environment string
	// Commit, unless it is empty, is the code that they were to apply.
	Commit string
}

// WindowNode is a row of the change_window view.
type WindowNode struct {
	Certname     string     `json:"certname" ch:"certname"`
	Outcome      string     `json:"outcome" ch:"outcome"`
	Environment  string     `json:"environment" ch:"environment"`
	RunID        string     `json:"run_id" ch:"run_id"`
	Runs         uint64     `json:"runs" ch:"runs"`
	AppliedAt    *time.Time `json:"applied_at" ch:"applied_at"`
	ChurnSeconds *float64   `json:"churn_seconds" ch:"churn_seconds"`
	Findings     []string   `json:"findings" ch:"findings"`
	Cursor
	// Tally is by outcome, whichever is listed.
	Tally
}

func (w Window) from() string {
	where := w.nameConditions()
	where.add(w.labelConditions()...)
	where.with("environment = %s", w.Environment)
	return joinLines("FROM change_window("+w.arguments()+", commit = "+store.Quote(w.Commit)+")", where.where())
}

// Nodes has the nodes with one outcome, or with any if that is empty, in the order of [WindowOutcomes].
func (w Window) Nodes(outcome string, page Page) Query[WindowNode] {
	var only conditions
	only.with("outcome = %s", outcome)
	return newQuery[WindowNode]("the change window",
		"SELECT "+columnsOf[WindowNode]()+", "+tallyBy("outcome")+",",
		"    toString(indexOf("+store.List(WindowOutcomes)+", outcome)) AS sort_key, certname AS sort_name",
		w.from(), page.clauses(false, only...))
}

// ByOutcome is the [Tally] of a list without rows.
func (w Window) ByOutcome() Query[Count] {
	return newQuery[Count]("the change window's totals", "SELECT outcome AS name, count() AS count", w.from(), "GROUP BY outcome")
}
