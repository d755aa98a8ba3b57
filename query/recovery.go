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
	// Ended is when it did, and NextEnded when the node's next run did, or the end of time. Both are in Unix seconds.
	Ended     int64 `ch:"ended"`
	NextEnded int64 `ch:"next_ended"`
}

// OpenRuns has those from since on that are their node's last at any of the instants, the earliest first.
func (s Signal) OpenRuns(since time.Time, at Instants) Query[OpenRun] {
	span := Range{since, at.Last.Add(time.Second)}
	// A run that ended after its node's last has not been judged yet.
	next, following := forEver, "LEFT JOIN "+sitesNodes+" AS n ON n.certname = node WHERE NOT excused AND (run_id = last_run_id OR ended > last_ended_at)"
	if at.Step > 0 {
		next, following = "following", joinLines(
			"JOIN (SELECT "+runID+" AS run_id, "+nextEnd+" AS following FROM runs WHERE "+endedIn(span)+" AND NOT preview",
			"    AND certname IN (SELECT certname FROM "+expectedNodes+")) AS later USING (run_id)",
			"WHERE following > toInt64(toDateTime("+store.Time(at.First)+"))")
	}
	return newQuery[OpenRun]("the nodes that have not run well since",
		"SELECT group_key, node, ended, "+next+" AS next_ended FROM (",
		"SELECT DISTINCT "+s.groupKey()+", toString(certname) AS node, "+runID+" AS run_id, toInt64(ended_at) AS ended",
		"FROM ("+s.countedRuns(span)+")", s.conditions().where()+") AS counted",
		following, "ORDER BY ended, node")
}

// NodeGroup counts some nodes of one group, which has a value for each of the node's fields in By.
type NodeGroup struct {
	Group []string `ch:"group_key"`
	Nodes uint64   `ch:"nodes"`
}

// NodeGroups counts the nodes that are expected to run.
func (s Signal) NodeGroups() Query[NodeGroup] {
	nodes := s.ofNodes()
	return newQuery[NodeGroup]("the rule's nodes",
		"SELECT "+nodes.groupKey()+", count() AS nodes FROM "+expectedNodes, nodes.conditions().where(), "GROUP BY group_key")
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
	Failures: "has(accepted, 'silent')", Arrivals: "has(accepted, 'silent')", NodesWithFindings: "notEmpty(accepted)",
}

// Fates has those of the alerts' nodes.
func (s Signal) Fates(alertIDs []string) Query[Fate] {
	nodes := s.ofNodes()
	return newQuery[Fate]("what became of the alerts' nodes",
		"SELECT alert_id, "+nodes.groupKey()+", toBool(retired OR short_lived) AS gone, toBool("+acceptedKinds[s.Subject]+") AS is_accepted,",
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
