package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// This file asks what has become of the nodes that a signal has counted.

// OpenRun is one that a signal counts, on a node that is expected to run again.
type OpenRun struct {
	Group    []string `ch:"group_key"`
	Certname string   `ch:"node"`
	// These are in Unix seconds, or the end of time: when it ended, when the node had run again,
	// and when it had done so in a way that shows whether the trouble is over.
	Ended     int64 `ch:"ended"`
	NextEnded int64 `ch:"next_ended"`
	Settled   int64 `ch:"settled"`
}

// OpenRuns has those from since on that no later run has settled at one of the instants, the earliest first.
// Only a fresh catalog settles a fallback, and only a run that tried the resource a failure.
func (s Signal) OpenRuns(since time.Time, at Instants) Query[OpenRun] {
	span := Range{since, at.Last.Add(time.Second)}
	// A run that ended after its node's last has not been judged yet.
	isLast := "run_id = last_run_id OR ended > last_ended_at"
	unsettled, settles := "ifNull(toInt64(toDateTime(last_fresh_catalog_at)), 0) <= started", "catalog_source IN ('server', 'local')"
	if s.Subject == Failures {
		unsettled, settles = "failures_in_a_row > 0", "true"
	}
	next, settled := "if("+isLast+", "+forEver+", ended)", forEver
	following := "LEFT JOIN " + sitesNodes + " AS n ON n.certname = node WHERE NOT gone AND (" + isLast + " OR " + unsettled + ")"
	if at.Step > 0 {
		next, settled, following = "following", "settling", joinLines(
			"JOIN (SELECT "+runID+" AS run_id, "+nextEnd+" AS following,",
			"        ifNull(anyLastOrNullIf(toInt64(ended_at), "+settles+")",
			"            OVER (PARTITION BY certname ORDER BY ended_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), "+forEver+") AS settling",
			"    FROM runs WHERE "+endedIn(span)+" AND NOT preview AND certname IN (SELECT certname FROM "+expectedNodes+")) AS later USING (run_id)",
			"WHERE settling > toInt64(toDateTime("+store.Time(at.First)+"))")
	}
	return newQuery[OpenRun]("the nodes that have not run well since",
		"SELECT group_key, node, ended, "+next+" AS next_ended, "+settled+" AS settled FROM (",
		"SELECT DISTINCT "+s.groupKey()+", toString(certname) AS node, "+runID+" AS run_id, toInt64(started_second) AS started, toInt64(ended_at) AS ended",
		"FROM ("+s.countedRuns(span)+")", s.conditions().where()+") AS counted",
		following, "ORDER BY ended, node")
}

// NodeGroup counts some nodes of one group, which has a value for each of the node's fields in By.
type NodeGroup struct {
	Group []string `ch:"group_key"`
	Nodes uint64   `ch:"nodes"`
}

// NodeGroups counts the nodes that an alert would wait for.
func (s Signal) NodeGroups() Query[NodeGroup] {
	nodes := s.ofNodes()
	return newQuery[NodeGroup]("the rule's nodes",
		"SELECT "+nodes.groupKey()+", count() AS nodes FROM (SELECT * FROM "+sitesNodes+" WHERE NOT gone)", nodes.conditions().where(), "GROUP BY group_key")
}

// Fate is what is now true of some of the nodes that an alert has counted.
type Fate struct {
	AlertID string `ch:"alert_id"`
	NodeGroup
	// Gone means retired or short-lived, and Fits that the rule still looks at them.
	Gone     bool `ch:"gone"`
	Accepted bool `ch:"is_accepted"`
	Fits     bool `ch:"fits"`
}

var acceptedKinds = map[Subject]string{
	Fallbacks: "hasAny(accepted, ['fallback', 'silent'])", ChurnedRuns: "hasAny(accepted, ['plugin_churn', 'silent'])",
	Arrivals: "has(accepted, 'silent')", NodesWithFindings: "notEmpty(accepted)",
}

// Fates has those of the alerts' nodes.
func (s Signal) Fates(alertIDs []string) Query[Fate] {
	nodes, accepted := s.ofNodes(), acceptedKinds[s.Subject]
	if s.Subject == Failures {
		accepted = "has(accepted, 'silent') OR certname IN (SELECT certname FROM problem_nodes(" + Range{time.Now().Add(-day), Always.Until}.arguments() + ") WHERE state = 'accepted') AND failures_in_a_row > 0"
	}
	return newQuery[Fate]("what became of the alerts' nodes",
		"SELECT alert_id, "+nodes.groupKey()+", toBool(retired OR short_lived) AS gone, toBool("+accepted+") AS is_accepted,",
		"    toBool("+nodes.conditions().all()+") AS fits, count() AS nodes",
		"FROM node_health JOIN (SELECT DISTINCT alert_id, certname FROM stored_evidence WHERE alert_id IN "+store.List(alertIDs)+") AS e USING (certname)",
		"GROUP BY ALL")
}

// Evidence is what an alert has counted from some time on: in any of its readings, or in its worst.
type Evidence struct {
	AlertID string
	AtPeak  bool
	Since   time.Time
}

func (e Evidence) where() string {
	where := conditions{"alert_id = " + store.Quote(e.AlertID), "counted_at >= " + store.Time(e.Since)}
	if e.AtPeak {
		where.add("at_peak")
	}
	return where.where()
}

// Runs is a condition for a [RunFilter].
func (e Evidence) Runs() Condition {
	return Condition{runKey + " IN (SELECT certname, run_second, run_hash FROM stored_evidence " + e.where() + ")"}
}

// Nodes is a condition for a [NodeFilter].
func (e Evidence) Nodes() Condition {
	return Condition{"certname IN (SELECT certname FROM stored_evidence " + e.where() + ")"}
}
