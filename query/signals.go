package query

import (
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

const (
	// longestRun bounds how far before a window the runs that end in it are looked for.
	longestRun = 6 * time.Hour
	// NamedNodes is how many of the worst nodes a signal names.
	NamedNodes = 5
)

// Instants are the times at which a signal is read: First, and each Step after it up to Last.
type Instants struct {
	First, Last time.Time
	// Step is zero for the present alone.
	Step time.Duration
}

// Now is the present alone.
func Now(now time.Time) Instants { return Instants{First: now, Last: now} }

func (i Instants) stepSeconds() int64 { return max(1, int64(i.Step.Seconds())) }

// between has a row for each of the instants from one time on, and before another.
func (i Instants) between(from, until string) string {
	return fmt.Sprintf("arrayJoin(range(%d + intDiv(greatest(toInt64(%s) - %[1]d, 0) + %[4]d - 1, %[4]d) * %[4]d, least(toInt64(%[3]s), %[5]d), %[4]d)) AS at",
		i.First.Unix(), from, until, i.stepSeconds(), i.Last.Unix()+1)
}

// collect is an aggregate of the texts that meet a condition, or of none in a replay.
func (i Instants) collect(text, condition string) string {
	if i.Step > 0 {
		return "emptyArrayString()"
	}
	return "groupUniqArrayIf(" + text + ", " + condition + ")"
}

// remedy is an aggregate, beside commonest_message. A replay needs none.
func (i Instants) remedy() string {
	if i.Step > 0 {
		return "''"
	}
	return "minMap(map(cityHash64(message), remedy))[cityHash64(commonest_message)]"
}

var runID = views.RunID("started_second", "transaction_hash", "certname")

// Subject is what a [Signal] counts.
type Subject int

// The subjects. Accepted findings are never counted, nor is a failed run all of whose errors are accepted.
const (
	Fallbacks Subject = iota
	Failures
	ChurnedRuns
	NodesWithFindings
	Arrivals
)

// Signal is a question that an alert rule asks again and again.
type Signal struct {
	Subject Subject
	Selection
	// Window takes in the runs that ended within it, so that a slow one counts like any other.
	Window time.Duration
}

// span has the ends of the runs that count at any of the instants.
func (s Signal) span(at Instants) Range {
	return Range{at.First.Add(time.Second - s.Window), at.Last.Add(time.Second)}
}

func (s Signal) windows(at Instants) string {
	return at.between("ended_at", fmt.Sprintf("toInt64(ended_at) + %d", int64(s.Window.Seconds())))
}

func endedIn(r Range) string {
	return "started_second >= " + store.Time(r.Since.Add(-longestRun)) + " AND ended_at >= " + store.Time(r.Since) + " AND ended_at < " + store.Time(r.Until)
}

// nodeEnvironment is where the node n was at the run r. It takes the run's own for a node that is not known yet.
const nodeEnvironment = "multiIf(n.environment = '', toString(r.environment), started_second < moved_at, moved_from, n.environment) AS environment"

// placedNodes is far quicker to plan than the nodes view, and enough to pick and group by.
const placedNodes = "(SELECT certname, environment, labels, moved_at, moved_from FROM stored_nodes FINAL)"

// endedRuns has the runs that ended in the range, each with its node's row from a view or a subquery.
func endedRuns(r Range, nodes string) string {
	return joinLines(
		"SELECT certname, started_second, transaction_hash, ended_at, run_status, run_cause, run_message, run_reason, run_remedy,",
		"    "+nodeEnvironment+", n.* EXCEPT (certname, environment)",
		"FROM (SELECT certname, started_second, transaction_hash, ended_at, environment, status AS run_status, cause AS run_cause, reason AS run_reason, remedy AS run_remedy,",
		// A harmless fallback can come first, and is not why the run failed.
		"    if(notEmpty(fallbacks) AND fallback_impact = 'none' AND notEmpty(errors), errors[1], cause_message) AS run_message",
		"    FROM runs WHERE "+endedIn(r)+" AND NOT preview) AS r",
		"LEFT JOIN "+nodes+" AS n USING (certname)")
}

// isAccepted is for a row with a finding and its node. Asking the node_problems view instead takes up to four times as long.
var isAccepted = "notEmpty(" + views.Rule("accepted_reason") + ")"

// silenceID is that of the problem which a row of the nodes view has if it is silent.
var silenceID = views.Rule("problem_id", views.Rule("problem_of_silence"))

// endedProblems has the findings of [endedRuns], of some kinds.
func endedProblems(r Range, kinds ...string) string {
	return joinLines(
		"SELECT certname, started_second, transaction_hash, ended_at, "+nodeEnvironment+", labels, kind,",
		"    subject AS fallback, impact, r.cause AS cause, reason, remedy, problem_id, message, ifNull(churn_seconds, 0) AS seconds, "+isAccepted+" AS accepted",
		"FROM (SELECT * FROM run_problems WHERE kind IN "+store.List(kinds)+" AND "+endedIn(r)+") AS r",
		"LEFT JOIN "+placedNodes+" AS n USING (certname)")
}

// failedRuns has a row for each reason among a failed run's errors that are not accepted. The run speaks for itself unless one of them is.
func failedRuns(r Range) string {
	return joinLines(
		"WITH (run_cause, run_reason, run_remedy, run_message) AS own, errors = length(open) AS whole",
		"SELECT * EXCEPT (errors, open), if(whole, run_cause, shown.1) AS cause, shown.2 AS reason, shown.3 AS remedy, shown.4 AS message, 0 AS seconds",
		"FROM (SELECT * FROM ("+endedRuns(r, placedNodes)+") AS r LEFT JOIN (",
		"    SELECT certname, started_second, transaction_hash, count() AS errors, arraySort(groupArrayIf((cause, reason, remedy, message), NOT accepted)) AS open",
		"    FROM ("+endedProblems(r, "error")+") GROUP BY ALL) AS e USING "+runKey+" WHERE run_status = 'failed')",
		"ARRAY JOIN if(errors = 0, [own], arrayMap(one -> if(whole AND one = run_reason, own, arrayFirst(error -> error.2 = one, open)), arrayDistinct(open.2))) AS shown")
}

// countedRuns has a row or more for each run that ended in the range and shows the subject.
func (s Signal) countedRuns(r Range) string {
	switch s.Subject {
	case Failures:
		return failedRuns(r)
	case ChurnedRuns:
		return "SELECT * FROM (" + endedProblems(r, "plugin_churn") + ") WHERE NOT accepted"
	default:
		// A finding is stored ahead of its run, and would raise the rate until that is there too.
		isStored := among("stored_runs", Range{r.Since.Add(-longestRun), Always.Until}.byOwnClock(), "notEmpty(fallbacks)")
		return "SELECT * FROM (" + endedProblems(r, "fallback") + ") WHERE NOT accepted AND " + isStored
	}
}

var activeFindings = joinLines(
	"SELECT certname, environment, labels, kind AS finding, impact, cause, reason, '' AS remedy, if(kind = 'silent', silence_reason, f.message) AS message, 0 AS seconds FROM (",
	"SELECT certname, environment, labels, silence_reason, found.kind AS kind, found.cause AS cause, found.impact AS impact, found.message AS message,",
	"    found.reason AS reason, found.problem_id AS problem_id",
	"FROM nodes ARRAY JOIN active_problems AS found WHERE NOT retired AND NOT "+isAccepted+") AS f")

// Sighting is how much of its subject a signal sees in one group, at one instant.
type Sighting struct {
	At    int64    `ch:"at"`
	Group []string `ch:"group_key"`
	// Count is that of runs, or for [NodesWithFindings] of nodes.
	Count   uint64  `ch:"counted"`
	Seconds float64 `ch:"churn_seconds"`
	Nodes   uint64  `ch:"affected_nodes"`
	// Cause is the commonest, Reason its commonest, and Message the commonest wording of that. Remedy is one run's with that message, if it is known.
	Cause      string   `ch:"commonest_cause"`
	Reason     string   `ch:"commonest_reason"`
	Message    string   `ch:"commonest_message"`
	Remedy     string   `ch:"a_remedy"`
	WorstNodes []string `ch:"worst_nodes"`
	// Evidence has the ids of the runs, or the nodes' names. It is empty but for the present.
	Evidence []string `ch:"evidence"`
}

// Sightings has no row where there is nothing to see. It is not for [Arrivals].
func (s Signal) Sightings(at Instants) Query[Sighting] {
	evidence, counted, rows := runID, runKey, "SELECT *, "+s.windows(at)+" FROM ("+s.countedRuns(s.span(at))+")"
	if s.Subject == NodesWithFindings {
		evidence, counted, rows = "certname", "certname", fmt.Sprintf("SELECT *, %d AS at FROM (%s)", at.Last.Unix(), activeFindings)
		if at.Step > 0 {
			rows = "SELECT *, " + at.between("active_from", "active_until") + " FROM (" + pastFindings(at) + ")"
		}
	}
	return newQuery[Sighting]("what the rule counts",
		"WITH sumMap([toString(certname)], [toFloat64(seconds + 1)]) AS by_node, sumMap([toString(cause)], [1]) AS by_cause,",
		"    sumMap([concat(cause, ' ', reason)], [1]) AS by_reason",
		"SELECT toInt64(at) AS at, "+s.groupKey()+", uniqExact("+counted+") AS counted,",
		"    toFloat64(sum(seconds)) AS churn_seconds, uniqExact(certname) AS affected_nodes,",
		"    arraySort((name, times) -> -times, by_cause.1, by_cause.2)[1] AS commonest_cause,",
		"    splitByChar(' ', arraySort((name, times) -> (NOT startsWith(name, commonest_cause || ' '), -times), by_reason.1, by_reason.2)[1])[2] AS commonest_reason,",
		"    arrayFirst(said -> said.1 = commonest_cause AND said.2 = commonest_reason, topK(20)((toString(cause), toString(reason), message))).3 AS commonest_message,",
		"    "+at.remedy()+" AS a_remedy,",
		"    "+at.collect("toString("+evidence+")", "true")+" AS evidence,",
		fmt.Sprintf("    arraySlice(arraySort((name, weight) -> (-weight, name), by_node.1, by_node.2), 1, %d) AS worst_nodes", NamedNodes),
		"FROM ("+rows+")", s.conditions().where(),
		"GROUP BY at, group_key")
}

// RunsBehind is a condition for a [RunFilter]: the runs of a group that count between two times, as things are now.
func (s Signal) RunsBehind(group []string, from, until time.Time) Condition {
	rows := s.countedRuns(s.span(Instants{First: from, Last: until}))
	return Condition{runKey + " IN (SELECT certname, started_second, transaction_hash FROM (" + rows + ")\n" + s.within(group).where() + ")"}
}
