package query

import (
	"fmt"

	"github.com/runtrail/runtrail/internal/store"
)

// RunCount is how many runs a group of nodes sent in a window, and for [Arrivals] how many it should have.
type RunCount struct {
	At int64 `ch:"at"`
	// Group has a value for each of the node's fields in By.
	Group    []string `ch:"group_key"`
	Runs     uint64   `ch:"received"`
	Expected float64  `ch:"expected"`
	// Overdue names the nodes that have gone longest without a run, and AllOverdue, for the present, all that are late.
	Overdue    []string `ch:"overdue"`
	AllOverdue []string `ch:"all_overdue"`
}

// sitesNodes says of each node whether the site excuses it from running, and whether it is gone with that excuse.
// expectedNodes has those without one.
var (
	sitesNodes = joinLines(
		"(SELECT certname, environment, labels, first_run_at, last_run_at, last_run_id, last_ended_at, usual_interval_seconds,",
		"    last_fresh_catalog_at, failures_in_a_row, retired OR short_lived OR silent_since IS NOT NULL AND "+isAccepted+" AS gone,",
		"    retired OR short_lived OR "+isAccepted+" AS excused",
		"FROM (SELECT * EXCEPT cause, 'silent' AS kind, 'silent' AS cause, 'silent' AS reason, '' AS impact, agent_state AS message,",
		"    "+silenceID+" AS problem_id FROM nodes))")
	// A node owes its runs to the environment that it is in now, so they all count there.
	expectedNodes = "(SELECT * EXCEPT excused, toDateTime(0) AS moved_at, '' AS moved_from FROM " + sitesNodes + " WHERE NOT excused)"
)

// RunCounts has a row for each group that has runs, or for [Arrivals] nodes that should send some.
func (s Signal) RunCounts(at Instants) Query[RunCount] {
	nodes := s.ofNodes()
	if s.Subject != Arrivals {
		return newQuery[RunCount]("the runs in the rule's window",
			"SELECT toInt64(at) AS at, group_key, count() AS received",
			"FROM (SELECT "+s.windows(at)+", "+nodes.groupKey()+" FROM ("+endedRuns(s.span(at), placedNodes)+")", nodes.conditions().where()+")",
			"GROUP BY at, group_key")
	}
	where, window := nodes.conditions(), int64(s.Window.Seconds())
	where.add("usual_interval_seconds IS NOT NULL")
	due := where
	if at.Step == 0 { // A replay shows what would have happened had the archive been sent.
		due.add(isLive)
	}
	return newQuery[RunCount]("the runs in the rule's window",
		// A node counts at most once in each slot, so that one which runs all the time does not make up for many that have stopped.
		fmt.Sprintf("WITH greatest(1, toInt64(least(%d, ifNull((SELECT quantileExact(usual_interval_seconds) FROM stored_nodes FINAL), 0) / 2))) AS slot", window/4),
		"SELECT toInt64(at) AS at, group_key, sum(sent) AS received, toFloat64(sum(due)) AS expected,",
		fmt.Sprintf("    arrayMap(pair -> pair.2, groupArraySortedIf(%d)((last_run, node), overdue_now)) AS overdue,", NamedNodes),
		"    "+at.collect("node", "overdue_now")+" AS all_overdue",
		"FROM (",
		"SELECT "+s.windows(at)+", group_key, toUInt8(1) AS sent, toFloat64(0) AS due, '' AS node, 0 AS last_run, false AS overdue_now",
		"FROM (SELECT ended_at, "+nodes.groupKey()+" FROM ("+endedRuns(s.span(at), expectedNodes)+")", where.where(),
		"    LIMIT 1 BY certname, if(usual_interval_seconds < slot, intDiv(toInt64(ended_at) + toInt64(cityHash64(certname) % slot), slot), toInt64(started_second)))",
		"UNION ALL",
		"SELECT "+at.between("first_run_at", "toDateTime("+store.Time(Always.Until)+")")+", "+nodes.groupKey()+", 0,",
		fmt.Sprintf("    least(%d, at - toInt64(first_run_at)) / greatest(toInt64(assumeNotNull(usual_interval_seconds)) AS usual, slot),", window),
		"    certname, toInt64(last_run_at), at - toInt64(last_run_at) > usual",
		"FROM "+expectedNodes, due.where()+")",
		"GROUP BY at, group_key")
}
