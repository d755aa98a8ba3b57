package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// WindowOutcomes lists what can become of a node in a change window, those to act on first.
var WindowOutcomes = []string{"never_ran", "failed", "fell_back", "other_code", "partial", "noop", "unknown", "late", "late_for_churn", "in_time"}

// Window is a change window, and the nodes that were to take the change.
type Window struct {
	Range
	NodeSet
	// Environments are patterns, of which one must fit one that the node had in the window.
	Environments []string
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
	WrongClock   bool       `json:"-" ch:"wrong_clock"`
	Cursor
	// Tally is by outcome, whichever is listed.
	Tally
}

func (w Window) from() string {
	where := w.NodeSet.conditions()
	where.like("arrayExists(name -> name ILIKE %s, environments)", w.Environments)
	return joinLines("FROM change_window("+w.arguments()+", commit = "+store.Quote(w.Commit)+")", where.where())
}

// Nodes has the nodes with one outcome, or with any if that is empty, in the order of [WindowOutcomes].
func (w Window) Nodes(outcome string, page Page) Query[WindowNode] {
	var only conditions
	only.with("outcome = %s", outcome)
	return newQuery[WindowNode]("the change window",
		"SELECT "+columnsOf[WindowNode]()+", "+tallyBy("outcome")+",",
		"    leftPad(toString(indexOf("+store.List(WindowOutcomes)+", outcome)), 2, '0') AS sort_key, certname AS sort_name",
		w.from(), page.clauses(false, only...))
}

// ByOutcome is the [Tally] of a list without rows.
func (w Window) ByOutcome() Query[Count] {
	return newQuery[Count]("the change window's totals", "SELECT outcome AS name, count() AS count", w.from(), "GROUP BY outcome")
}

// LeftOut is a node that was asked for by its name, and that the window does not count.
type LeftOut struct {
	Certname string `json:"certname" ch:"certname"`
	Reason   string `json:"reason" ch:"reason"`
}

// LeftOut has no query if no node was asked for by its exact name.
func (w Window) LeftOut() (q Query[LeftOut], isAsked bool) {
	exact, _ := w.split()
	where := NodeSet{Names: exact}.nameConditions()
	where.add("certname NOT IN (SELECT certname " + w.from() + ")")
	return newQuery[LeftOut]("the nodes that are left out",
		"SELECT certname, multiIf(first_run_at >= "+store.Time(w.Until)+", 'its first run came after the window',",
		"    (retired OR short_lived) AND last_run_at < "+store.Time(w.Since)+", if(retired, 'it is retired', 'it is short-lived') || ', and stopped before the window',",
		"    'it does not fit the environment or the labels') AS reason",
		"FROM nodes", where.where(), "ORDER BY certname"), len(exact) > 0
}

// RunsOnCommit counts the stored runs that have the commit.
func (w Window) RunsOnCommit() Query[Count] {
	return newQuery[Count]("the commit",
		"SELECT '' AS name, count() AS count FROM stored_runs WHERE code_commit = lower(left("+store.Quote(w.Commit)+", 7))")
}
