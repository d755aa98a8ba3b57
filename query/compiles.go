package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Compile is a row of the compiles view.
type Compile struct {
	Certname string    `json:"certname" ch:"certname"`
	Compiler string    `json:"compiler" ch:"compiler"`
	LoggedAt time.Time `json:"logged_at" ch:"logged_at"`
	Outcome  string    `json:"outcome" ch:"outcome"`
	RunID    string    `json:"run_id" ch:"run_id"`
	Error    string    `json:"error" ch:"error"`
	Reason   string    `json:"reason" ch:"reason"`
	Remedy   string    `json:"remedy" ch:"remedy"`
	Omitted  uint32    `json:"omitted_lines" ch:"omitted_lines"`

	Times    []*time.Time `json:"log_times" ch:"log_times"`
	Levels   []string     `json:"log_levels" ch:"log_levels"`
	Sources  []string     `json:"log_sources" ch:"log_sources"`
	Messages []string     `json:"log_messages" ch:"log_messages"`
}

// Lines returns its log.
func (c Compile) Lines() []LogLine {
	lines := make([]LogLine, len(c.Levels))
	for i := range lines {
		lines[i] = LogLine{Time: c.Times[i], Level: c.Levels[i], Source: c.Sources[i], Message: c.Messages[i]}
	}
	return lines
}

// compiles takes conditions for stored_compiles, and then clauses for the view's rows.
func compiles(where conditions, clauses ...string) Query[Compile] {
	return newQuery[Compile]("the server's log", "SELECT "+columnsOf[Compile]()+" FROM (", views.Rule("compiles_where", where.all())+")", joinLines(clauses...))
}

// CompilesOf has what the server logged for a run.
func CompilesOf(id run.ID) Query[Compile] {
	where := Range{id.Second.Add(-day), id.Second.Add(2 * day)}.byOwnClock()
	where.add("certname = " + store.Quote(id.Certname))
	return compiles(where, "WHERE run_id = "+store.Quote(id.String()), "ORDER BY logged_at", limit(5))
}

// CompilesAt has those of which the nodes' lines are.
func CompilesAt(lines []WarnedNode, r Range) Query[Compile] {
	keys := []string{"('', 0)"}
	for _, line := range lines {
		keys = append(keys, fmt.Sprintf("(%s, %d)", store.Quote(line.Certname), line.LastSeen.UnixMilli()))
	}
	return compiles(append(r.byOwnClock(), "(certname, toUnixTimestamp64Milli(logged_at)) IN ("+strings.Join(keys, ", ")+")"))
}

// UnreportedFailures has each node's last failed compile in the range of which no report has come, the latest first.
func UnreportedFailures(r Range, nodes NodeSet, rows int) Query[Compile] {
	where := append(r.byOwnClock(), nodes.nameConditions()...)
	where.add(append(nodes.hasLabels(), "outcome = 'failed'")...)
	return compiles(where, "WHERE run_id = '' ORDER BY logged_at DESC, certname LIMIT 1 BY certname", limit(rows))
}

// reportWait is how long a run may take from its failed compile to its report, before that is missed.
const reportWait = 5 * time.Minute

// UnheardFailures counts the nodes of [UnreportedFailures] that have sent no run since, though one is overdue.
func UnheardFailures(r Range) Query[Count] {
	where := r.byOwnClock()
	where.add("outcome = 'failed'")
	return newQuery[Count]("the failed compiles",
		"SELECT '' AS name, count() AS count FROM (",
		"    SELECT toString(certname) AS certname, max(logged_at) AS failed_at FROM stored_compiles "+where.where()+" GROUP BY certname) AS c",
		"LEFT JOIN (SELECT certname, last_ended_at FROM stored_nodes FINAL) AS n USING (certname)",
		fmt.Sprintf("WHERE failed_at > last_ended_at + 5 AND failed_at < now() - %d", int(reportWait.Seconds())),
		"  AND certname NOT IN (SELECT certname FROM stored_retirements FINAL WHERE retired)")
}
