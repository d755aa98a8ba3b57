package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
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
	ID             string     `json:"problem_id" ch:"problem_id"`
	Cause          string     `json:"cause" ch:"cause"`
	Reason         string     `json:"reason" ch:"reason"`
	Message        string     `json:"message" ch:"message"`
	Harmless       bool       `json:"harmless" ch:"harmless"`
	Kinds          []string   `json:"kinds" ch:"kinds"`
	State          string     `json:"state" ch:"state"`
	AcceptedReason string     `json:"accepted_reason" ch:"accepted_reason"`
	FirstSeen      time.Time  `json:"first_seen" ch:"first_seen"`
	BeganAt        time.Time  `json:"began_at" ch:"began_at"`
	BackAt         *time.Time `json:"back_at" ch:"back_at"`
	LastSeen       time.Time  `json:"last_seen" ch:"last_seen"`
	Nodes          uint64     `json:"nodes" ch:"nodes"`
	ActiveNodes    uint64     `json:"active_nodes" ch:"active_nodes"`
	Runs           uint64     `json:"runs" ch:"runs"`
	ChurnSeconds   *float64   `json:"churn_seconds" ch:"churn_seconds"`
	ExampleRunID   string     `json:"example_run_id" ch:"example_run_id"`
	FallbackRuns   uint64     `json:"fallback_runs" ch:"fallback_runs"`
	Cursor
	// Tally is by state, whichever the filter asks for.
	Tally
}

// Diagnosed returns what the problem's words are made from.
func (p Problem) Diagnosed() diagnose.Problem {
	return diagnose.Problem{Cause: p.Cause, Reason: p.Reason, Message: p.Message}
}

// CanBeAccepted is false for the problem that stands for unlisted errors, which the views never take for accepted.
func (p Problem) CanBeAccepted() bool { return p.Reason != reasons.TooManyErrors }

// Example is how one run shows a problem.
type Example struct {
	ProblemID string `json:"-" ch:"problem_id"`
	RunID     string `json:"-" ch:"run_id"`
	Remedy    string `json:"-" ch:"remedy"`
	Manifest  string `json:"manifest" ch:"manifest"`
	Evidence  string `json:"evidence" ch:"evidence"`
	// Skips says how many resources were skipped because of it.
	Skips string `json:"skips" ch:"skips"`
}

// Examples has a row for each problem of the runs. The problems view has the same, but reads it from all the runs in its range.
func Examples(ids ...run.ID) Query[Example] {
	return newQuery[Example]("the problems' examples",
		"SELECT problem_id, run_id, argMax(p.remedy, kind) AS remedy, argMax(p.manifest, kind) AS manifest, argMax(p.evidence, kind) AS evidence, maxIf(detail, kind = 'error') AS skips",
		"FROM run_problems AS p WHERE "+isOneOf(ids...)+" GROUP BY problem_id, run_id")
}

// NodesOfProblem has those of the set that have ever had it.
func NodesOfProblem(problemID string, set NodeSet) Query[Count] {
	where := set.conditions()
	where.with("problem_id = %s", problemID)
	return newQuery[Count]("the problem's nodes", "SELECT certname AS name, count() AS count FROM node_problems("+Always.arguments()+")", where.where(), "GROUP BY certname")
}

// ProblemFilter picks problems. Its zero value picks them all.
type ProblemFilter struct {
	ID, State, Kind, Reason string
	// Search is part of a problem's title or message, of an error that it explains, or of the first error of one of its runs.
	Search string
	// Past is for a range that is over, in which it does not matter what has cleared since.
	Past bool
}

func (f ProblemFilter) conditions(r Range) (where conditions) {
	where.with("problem_id = %s", f.ID)
	where.with("has(kinds, %s)", f.Kind)
	where.with("reason = %s", f.Reason)
	if text := store.Quote(f.Search); f.Search != "" {
		fits := conditions{"positionCaseInsensitiveUTF8(concat(cause, ' ', reason, ' ', message), " + text + ") > 0"}
		var named []string
		for _, titled := range explain.Titled(f.Search) {
			if titled.Reason != "" {
				named = append(named, titled.Reason)
			} else {
				fits.add("cause = " + store.Quote(titled.Cause) + " AND has([cause, 'unknown', ''], reason) AND position(message, " + store.Quote(titled.Message) + ") > 0")
			}
		}
		if named != nil {
			fits.add("reason IN " + store.List(named))
		}
		fits.add("problem_id IN (SELECT problem_id FROM run_problems WHERE kind IN ('fallback', 'error') AND " +
			among("runs", r.conditions(), "positionCaseInsensitiveUTF8(cause_message, "+text+") > 0") + ")")
		fits.add("problem_id IN (SELECT problem_id FROM run_problems " + append(r.conditions(), "kind = 'error'", "positionCaseInsensitiveUTF8(subject || ' ' || evidence, "+text+") > 0").where() + ")")
		where.anyOf(fits)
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
		"SELECT problem_id, "+stepStart("dated_second", step)+" AS time, uniqExact"+runKey+" AS runs",
		"FROM run_problems", where.where(),
		"GROUP BY problem_id, time ORDER BY time").orFromSums(r, step,
		"leftPad(lower(hex(p.problem)), 16, '0') AS problem_id, sum(p.runs) AS runs",
		"ARRAY JOIN problems AS p GROUP BY p.problem, time HAVING problem_id IN "+store.List(problemIDs))
}

// Acceptance is a row of the accepted_findings view.
type Acceptance struct {
	Match     string    `json:"match" ch:"match"`
	Reason    string    `json:"reason" ch:"reason"`
	ExpiresAt time.Time `json:"expires_at" ch:"expires_at"`
	Expired   bool      `json:"expired" ch:"expired"`
	// The rest is empty for an entry of the file.
	ID         string     `json:"acceptance_id" ch:"acceptance_id"`
	ProblemID  string     `json:"problem_id" ch:"problem_id"`
	Nodes      []string   `json:"nodes" ch:"nodes"`
	AcceptedBy string     `json:"accepted_by" ch:"accepted_by"`
	AcceptedAt *time.Time `json:"accepted_at" ch:"accepted_at"`
	Undone     bool       `json:"undone" ch:"undone"`
	UndoneBy   string     `json:"undone_by" ch:"undone_by"`
}

// Acceptances has the file's entries in their order, and then the dashboard's, the latest first. It leaves out those of the dashboard that
// ended over a month ago. With an id it has only that one.
func Acceptances(id string) Query[Acceptance] {
	where := conditions{"(acceptance_id = '' OR expires_at > now() - INTERVAL 30 DAY)"}
	if id != "" {
		where = conditions{"acceptance_id = " + store.Quote(id)}
	}
	return newQuery[Acceptance]("the accepted findings", "SELECT "+columnsOf[Acceptance]()+" FROM accepted_findings", where.where(),
		"ORDER BY accepted_at DESC NULLS FIRST, acceptance_id, rowNumberInBlock()")
}
