package query

import (
	"strconv"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Stay is a series of one node's runs that ended in one environment, and got there the same way.
type Stay struct {
	Environment string `json:"environment" ch:"environment"`
	// Detours are the other environments that the run synced plugins against.
	Detours []string `json:"detours" ch:"detours"`
	// Fresh is false where the runs got no fresh catalog, and so prove no move.
	Fresh      bool      `json:"fresh" ch:"fresh"`
	FirstRunAt time.Time `json:"first_run_at" ch:"first_run_at"`
	LastRunAt  time.Time `json:"last_run_at" ch:"last_run_at"`
	Runs       uint64    `json:"runs" ch:"runs"`
}

// Stays has the last so many of a node's stays in its environments, oldest first. A run with a detour is a stay of its own,
// and a pause in which the node would have turned silent ends one.
func Stays(certname string, r Range, rows int) Query[Stay] {
	where := r.conditions()
	where.add("certname = "+store.Quote(certname), "NOT preview")
	return newQuery[Stay]("the node's environments", `WITH
    ifNull((SELECT toInt64(`+views.Rule("patience")+`) FROM stored_nodes FINAL WHERE certname = `+store.Quote(certname)+`), 0) AS patience,
    placed AS
    (
        SELECT
            `+views.Rule("dated_at")+` AS dated_at, toString(environment) AS environment, toBool(catalog_source IN ('server', 'local')) AS fresh,
            arrayDistinct(arrayFilter(name -> name != environment, CAST(synced_environments AS Array(String)))) AS detours,
            notEmpty(detours) OR (environment, fresh, detours) != lag((environment, fresh, detours)) OVER in_order
                OR dateDiff('second', lag(dated_at) OVER in_order, dated_at) > patience + ifNull(lag(duration_seconds) OVER in_order, 0) AS moved
        FROM runs`, "        "+where.where(), `        WINDOW in_order AS (ORDER BY dated_at)
    )
SELECT * FROM (
    SELECT environment, detours, fresh, min(dated_at) AS first_run_at, max(dated_at) AS last_run_at, count() AS runs
    FROM (SELECT *, sum(moved) OVER (ORDER BY dated_at) AS stay FROM placed)
    GROUP BY stay, environment, detours, fresh
    ORDER BY first_run_at DESC, last_run_at DESC `+limit(rows)+`)
ORDER BY first_run_at, last_run_at`)
}

// DurationStep is how long a node's runs of one step of time took, on average.
type DurationStep struct {
	Time         time.Time `json:"time" ch:"time"`
	Runs         uint64    `json:"runs" ch:"runs"`
	Seconds      float64   `json:"mean_seconds" ch:"mean_seconds"`
	ChurnSeconds float64   `json:"mean_churn_seconds" ch:"mean_churn_seconds"`
}

// Durations has the steps with a run whose duration is known, oldest first.
func Durations(certname string, r Range, step time.Duration) Query[DurationStep] {
	where := r.conditions()
	where.with("certname = %s", certname)
	churned, timed := where, where
	churned.add("kind = 'plugin_churn'")
	timed.add("duration_seconds IS NOT NULL", "NOT preview")
	return newQuery[DurationStep]("the node's run durations",
		"SELECT "+stepStart("dated_second", step)+" AS time, count() AS runs,",
		"    round(avg(assumeNotNull(duration_seconds)), 3) AS mean_seconds, round(avg(ifNull(churn.lost, 0)), 3) AS mean_churn_seconds",
		"FROM runs",
		"LEFT JOIN (SELECT run_id, churn_seconds AS lost FROM run_problems "+churned.where()+") AS churn USING (run_id)",
		timed.where(),
		"GROUP BY time ORDER BY time")
}

// NodeError is one of Puppet's own errors on one node.
type NodeError struct {
	ProblemID string    `json:"problem_id" ch:"problem_id"`
	Reason    string    `json:"reason" ch:"reason"`
	Message   string    `json:"message" ch:"message"`
	Runs      uint64    `json:"runs" ch:"runs"`
	LastSeen  time.Time `json:"last_seen" ch:"last_seen"`
	LastRunID string    `json:"last_run_id" ch:"last_run_id"`
}

// Errors has those that the node had last, the latest first.
func Errors(certname string, r Range, limit int) Query[NodeError] {
	where := r.conditions()
	where.add("certname = "+store.Quote(certname), "kind = 'error'")
	return newQuery[NodeError]("the node's errors",
		"SELECT problem_id, argMax(p.reason, run_id) AS reason, argMax(subject, run_id) AS message, uniqExact(run_id) AS runs,",
		"    max("+views.Rule("dated_at")+") AS last_seen, argMax(run_id, (dated_second, run_id)) AS last_run_id",
		"FROM run_problems AS p", where.where(),
		"GROUP BY problem_id ORDER BY last_seen DESC, message LIMIT "+strconv.Itoa(limit))
}
