package query

import (
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/store"
)

// States lists the states of a finding or a problem, the most pressing first.
var States = []string{"active", "accepted", "retired", "cleared"}

// Finding is a row of the findings view: one kind of finding on one node.
type Finding struct {
	Kind           string    `json:"kind" ch:"kind"`
	Certname       string    `json:"certname" ch:"certname"`
	State          string    `json:"state" ch:"state"`
	AcceptedReason string    `json:"accepted_reason" ch:"accepted_reason"`
	FirstSeen      time.Time `json:"first_seen" ch:"first_seen"`
	LastSeen       time.Time `json:"last_seen" ch:"last_seen"`
	Runs           uint64    `json:"runs" ch:"runs"`
	LastRunID      string    `json:"last_run_id" ch:"last_run_id"`
	// Detail describes the last run that had the finding.
	Detail       string   `json:"detail" ch:"detail"`
	ChurnSeconds *float64 `json:"churn_seconds" ch:"churn_seconds"`
}

// FindingFilter picks findings. Its zero value picks them all.
type FindingFilter struct {
	Kind, Certname string
	Limit          int
}

// Findings has the most pressing first, then the most frequent.
func Findings(r Range, filter FindingFilter) Query[Finding] {
	var where conditions
	where.with("kind = %s", filter.Kind)
	where.with("certname = %s", filter.Certname)
	return newQuery[Finding]("the findings",
		"SELECT "+columnsOf[Finding](),
		"FROM findings("+r.arguments()+")", where.where(),
		"ORDER BY indexOf("+store.List(States)+", state), runs DESC, certname, kind", limit(filter.Limit))
}

// Problem is a row of the problems view: the findings and errors that have one cause.
type Problem struct {
	ID             string    `json:"problem_id" ch:"problem_id"`
	Cause          string    `json:"cause" ch:"cause"`
	Message        string    `json:"message" ch:"message"`
	Harmless       bool      `json:"harmless" ch:"harmless"`
	Kinds          []string  `json:"kinds" ch:"kinds"`
	State          string    `json:"state" ch:"state"`
	AcceptedReason string    `json:"accepted_reason" ch:"accepted_reason"`
	FirstSeen      time.Time `json:"first_seen" ch:"first_seen"`
	BeganAt        time.Time `json:"began_at" ch:"began_at"`
	LastSeen       time.Time `json:"last_seen" ch:"last_seen"`
	Nodes          uint64    `json:"nodes" ch:"nodes"`
	ActiveNodes    uint64    `json:"active_nodes" ch:"active_nodes"`
	Runs           uint64    `json:"runs" ch:"runs"`
	ChurnSeconds   *float64  `json:"churn_seconds" ch:"churn_seconds"`
	ExampleRunID   string    `json:"example_run_id" ch:"example_run_id"`
	Cursor
	// Tally is by state, whichever the filter asks for.
	Tally
}

// ProblemFilter picks problems. Its zero value picks them all.
type ProblemFilter struct {
	ID, State, Kind string
	// Search is part of a problem's title or message, or of the first error of one of its runs.
	Search string
	// Past is for a range that is over, in which it does not matter what has cleared since.
	Past bool
}

func (f ProblemFilter) conditions(r Range) (where conditions) {
	where.with("problem_id = %s", f.ID)
	where.with("has(kinds, %s)", f.Kind)
	if text := store.Quote(f.Search); f.Search != "" {
		where.add("(positionCaseInsensitiveUTF8(concat(cause, ' ', message), " + text + ") > 0 OR cause IN " + store.List(explain.CausesTitled(f.Search)) +
			"\n    OR problem_id IN (SELECT problem_id FROM run_problems WHERE kind IN ('fallback', 'error') AND " +
			among("runs", r.conditions(), "positionCaseInsensitiveUTF8(cause_message, "+text+") > 0") + "))")
	}
	return where
}

// Problems has the most pressing first: by state, then those that do harm, then by their nodes.
func Problems(r Range, filter ProblemFilter, page Page) Query[Problem] {
	order := "indexOf(" + store.List(States) + ", state), toUInt8(harmless), 99999999 - active_nodes, 99999999 - nodes"
	if filter.Past {
		order = "toUInt8(harmless), 99999999 - nodes"
	}
	var inState conditions
	inState.with("state = %s", filter.State)
	return newQuery[Problem]("the problems",
		"SELECT "+columnsOf[Problem]()+", "+tallyBy("state")+",",
		"    concat("+order+") AS sort_key, problem_id AS sort_name",
		"FROM problems("+r.arguments()+")", filter.conditions(r).where(), page.clauses(false, inState...))
}

// Count is how many there are of something.
type Count struct {
	Of    string `ch:"name"`
	Count uint64 `ch:"count"`
}

// ProblemsByState is the [Tally] of a list without rows.
func ProblemsByState(r Range, filter ProblemFilter) Query[Count] {
	return newQuery[Count]("the number of problems",
		"SELECT state AS name, count() AS count FROM problems("+r.arguments()+")", filter.conditions(r).where(), "GROUP BY state")
}

// TrendStep counts the runs that had a problem in one step of time.
type TrendStep struct {
	ProblemID string    `json:"-" ch:"problem_id"`
	Time      time.Time `json:"time" ch:"time"`
	Runs      uint64    `json:"runs" ch:"runs"`
}

// Trends has the steps in which any run had one of the problems, oldest first.
func Trends(r Range, step time.Duration, problemIDs []string) Query[TrendStep] {
	where := r.conditions()
	where.add("problem_id IN " + store.List(problemIDs))
	return newQuery[TrendStep]("the problems' trends",
		"SELECT problem_id, "+stepStart("started_second", step)+" AS time, uniqExact"+runKey+" AS runs",
		"FROM run_problems", where.where(),
		"GROUP BY problem_id, time ORDER BY time").orFromSums(r, step,
		"leftPad(lower(hex(p.problem)), 16, '0') AS problem_id, sum(p.runs) AS runs",
		"ARRAY JOIN problems AS p GROUP BY p.problem, time HAVING problem_id IN "+store.List(problemIDs))
}

// Trait is something that most of a problem's nodes have in common, and the fleet has not.
type Trait struct {
	ProblemID string `json:"-" ch:"problem_id"`
	// Field is environment, puppet_version, compiler, code_commit, or a label's name after "labels.".
	Field      string `json:"field" ch:"field"`
	Value      string `json:"value" ch:"value"`
	Nodes      uint64 `json:"nodes" ch:"nodes"`
	FleetNodes uint64 `json:"fleet_nodes" ch:"fleet_nodes"`
}

// Traits has the most telling few of each problem with more than one node, the rarest in the fleet first.
// An empty problemID stands for all.
func Traits(r Range, problemID string) Query[Trait] {
	var picked conditions
	picked.with("problem_id = %s", problemID)
	return newQuery[Trait]("what the problems' nodes have in common", fmt.Sprintf(`WITH
    arrayConcat(arrayMap((name, value) -> ('labels.' || name, value), mapKeys(labels), mapValues(labels)),
        [('environment', environment), ('puppet_version', puppet_version), ('compiler', compiler), ('code_commit', code_commit), ('', 'any')]) AS traits
SELECT problem_id, trait.1 AS field, trait.2 AS value, nodes, fleet_nodes
FROM (
    SELECT problem_id, arrayJoin(traits) AS trait, uniqExact(certname) AS nodes, max(nodes) OVER (PARTITION BY problem_id) AS affected
    FROM node_problems(%s) %s
    GROUP BY problem_id, trait) AS shared
LEFT JOIN (
    SELECT trait, fleet_nodes, fleet_nodes / max(fleet_nodes) OVER () AS fleet_share
    FROM (
        SELECT arrayJoin(traits) AS trait, count() AS fleet_nodes FROM nodes WHERE trait.1 != 'code_commit' GROUP BY trait
        UNION ALL -- Each deploy changes the fleet's commit, so that is counted over the range.
        SELECT ('code_commit', toString(code_commit)), uniqExact(cityHash64(certname)) FROM stored_runs %s GROUP BY code_commit)) AS fleet USING (trait)
WHERE value != '' AND nodes >= greatest(2, 0.8 * affected) AND fleet_share <= 0.75 * nodes / affected
ORDER BY problem_id, fleet_nodes < nodes, fleet_share, field LIKE 'labels.os.release.%%', field
LIMIT 4 BY problem_id`, r.arguments(), picked.where(), r.conditions().where()))
}

// Acceptance is a row of the accepted_findings view.
type Acceptance struct {
	Match     string    `json:"match" ch:"match"`
	Reason    string    `json:"reason" ch:"reason"`
	ExpiresAt time.Time `json:"expires_at" ch:"expires_at"`
	Expired   bool      `json:"expired" ch:"expired"`
}

// Acceptances has the configured list, in its order.
func Acceptances() Query[Acceptance] {
	return newQuery[Acceptance]("the accepted findings", "SELECT "+columnsOf[Acceptance]()+" FROM accepted_findings")
}
