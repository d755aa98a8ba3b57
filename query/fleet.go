package query

import (
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Extent holds all the stored runs: First is no later than any counts, and Last is the latest start by any node's clock.
type Extent struct {
	First time.Time `ch:"first"`
	Last  time.Time `ch:"last"`
}

// StoredExtent has no row for an empty store. It reads the table, not the view: repeats cannot change these, and the table has them in its index.
func StoredExtent() Query[Extent] {
	return newQuery[Extent]("the stored range",
		"SELECT assumeNotNull(least(earliest, ifNull((SELECT minOrNull(received_at) FROM "+views.Rule("early_runs")+"), earliest))) AS first, last",
		"FROM (SELECT min(started_second) AS earliest, max(started_second) AS last FROM stored_runs HAVING count() > 0)")
}

// LoggedExtent also holds what servers have logged. For an empty store it is the present.
func LoggedExtent() Query[Extent] {
	return newQuery[Extent]("the stored range",
		"SELECT ifNull(minOrNull(e.first), now()) AS first, ifNull(maxOrNull(e.last), now()) AS last FROM (", StoredExtent().SQL,
		"UNION ALL SELECT min(started_second), max(started_second) FROM stored_compiles HAVING count() > 0) AS e")
}

// NodeExtent has no row for a node without runs.
func NodeExtent(certname string) Query[Extent] {
	return newQuery[Extent]("the stored range",
		"SELECT min("+views.Rule("dated_second")+" AS dated) AS first, max(dated) AS last FROM stored_runs",
		"WHERE certname = "+store.Quote(certname)+" HAVING count() > 0")
}

// Unjudged counts the stored runs that arrived after any which the nodes view takes in.
func Unjudged() Query[Count] {
	return newQuery[Count]("the newest runs",
		"WITH assumeNotNull((SELECT max(last_received_at) FROM stored_nodes)) AS judged",
		"SELECT '' AS name, count() AS count FROM stored_runs FINAL WHERE received_at > judged AND stored_at > judged - INTERVAL 1 HOUR")
}

// HealthGroup is the nodes of one health, or those of them that have one kind of finding.
type HealthGroup struct {
	Health string `ch:"health"`
	// Kind is empty for all nodes of that health.
	Kind     string   `ch:"kind"`
	Nodes    uint64   `ch:"nodes"`
	Examples []string `ch:"examples"`
	// Pending counts those whose last run left changes pending.
	Pending uint64 `ch:"pending"`
	// NewAndOverdue counts those that ran once or twice, and not again when due.
	NewAndOverdue uint64 `ch:"new_and_overdue"`
	// RunsPerHour is what their usual intervals add up to.
	RunsPerHour     float64    `ch:"runs_per_hour"`
	LastRunAt       time.Time  `ch:"last_run"`
	LastHeartbeatAt *time.Time `ch:"last_heartbeat"`
}

// FleetHealth is the state of the nodes now, the largest group first.
func FleetHealth() Query[HealthGroup] {
	return newQuery[HealthGroup]("the fleet's health",
		"SELECT health, arrayJoin(arrayPushFront(findings, '')) AS kind, count() AS nodes, groupArraySorted(3)(certname) AS examples,",
		"    countIf(resources_pending > 0) AS pending, sumIf(ifNull(3600 / usual_interval_seconds, 0), NOT short_lived) AS runs_per_hour,",
		"    countIf("+isNewAndOverdue+") AS new_and_overdue, max(last_run_at) AS last_run, max(last_heartbeat_at) AS last_heartbeat",
		"FROM node_health",
		"GROUP BY health, kind ORDER BY nodes DESC, kind")
}

// FallbackStep is a row of the fallback_rate view.
type FallbackStep struct {
	Time         time.Time `json:"time" ch:"time"`
	Runs         uint64    `json:"runs" ch:"runs"`
	FallbackRuns uint64    `json:"fallback_runs" ch:"fallback_runs"`
	Rate         float64   `json:"rate" ch:"rate"`
	// HarmfulRuns are the fallback runs that had an impact.
	HarmfulRuns        uint64 `json:"harmful_runs" ch:"harmful_runs"`
	CachedCatalog      uint64 `json:"cached_catalog" ch:"cached_catalog"`
	EnvironmentMissing uint64 `json:"environment_missing" ch:"environment_missing"`
	NodeDefinition     uint64 `json:"node_definition" ch:"node_definition"`
	ServerFailover     uint64 `json:"server_failover" ch:"server_failover"`
	// ByWorst counts each fallback run once.
	ByWorst map[string]uint64 `json:"by_worst" ch:"by_worst"`
}

// FallbackRate has the steps in which any run started, oldest first.
func FallbackRate(r Range, step time.Duration) Query[FallbackStep] {
	return newQuery[FallbackStep]("the fallback rate",
		"SELECT "+columnsOf[FallbackStep](),
		fmt.Sprintf("FROM fallback_rate(%s, step = %d)", r.arguments(), int(step.Seconds())),
		"ORDER BY time").orFromSums(r, step, `
		sum(h.runs) AS runs, sum(h.fallback_runs) AS fallback_runs, fallback_runs / runs AS rate, sum(h.harmful_runs) AS harmful_runs,
		sum(h.cached_catalog) AS cached_catalog, sum(h.environment_missing) AS environment_missing,
		sum(h.node_definition) AS node_definition, sum(h.server_failover) AS server_failover, sumMap(h.by_worst) AS by_worst`, "GROUP BY time")
}

// OutcomeStep counts the runs of one step of time by Puppet's status.
type OutcomeStep struct {
	Time      time.Time `json:"time" ch:"time"`
	Failed    uint64    `json:"failed" ch:"failed"`
	Changed   uint64    `json:"changed" ch:"changed"`
	Unchanged uint64    `json:"unchanged" ch:"unchanged"`
	Unknown   uint64    `json:"unknown" ch:"unknown"`
}

// Outcomes has the steps in which any run started, oldest first.
func Outcomes(r Range, step time.Duration) Query[OutcomeStep] {
	return newQuery[OutcomeStep]("the runs' outcomes",
		"SELECT time, failed, changed, unchanged, toUInt64(runs - failed - changed - unchanged) AS unknown",
		fmt.Sprintf("FROM fallback_rate(%s, step = %d)", r.arguments(), int(step.Seconds())),
		"ORDER BY time").orFromSums(r, step,
		`sum(h.failed) AS failed, sum(h.changed) AS changed, sum(h.unchanged) AS unchanged,
		toUInt64(sum(runs) - failed - changed - unchanged) AS unknown`, "GROUP BY time")
}

// ChurnStep is the plugin churn of one step of time.
type ChurnStep struct {
	Time    time.Time `json:"time" ch:"time"`
	Runs    uint64    `json:"runs" ch:"runs"`
	Seconds float64   `json:"churn_seconds" ch:"churn_seconds"`
}

// ChurnTime has the steps in which any run churned, oldest first.
func ChurnTime(r Range, step time.Duration) Query[ChurnStep] {
	where := r.conditions()
	where.add("kind = 'plugin_churn'")
	return newQuery[ChurnStep]("the time lost to churn",
		"SELECT "+stepStart("dated_second", step)+" AS time, count() AS runs, round(sum(ifNull(p.churn_seconds, 0)), 3) AS churn_seconds",
		"FROM run_problems AS p", where.where(),
		"GROUP BY time ORDER BY time").orFromSums(r, step,
		"sum(p.churn_runs) AS runs, round(sum(p.churn_seconds), 3) AS churn_seconds", "ARRAY JOIN problems AS p GROUP BY time HAVING runs > 0")
}

// RunTimeStep is the mean length of the runs of one step of time.
type RunTimeStep struct {
	Time    time.Time `json:"time" ch:"time"`
	Runs    uint64    `json:"runs" ch:"timed"`
	Seconds float64   `json:"mean_seconds" ch:"mean_seconds"`
}

// RunTime has the steps in which a run started that says how long it took, oldest first.
func RunTime(r Range, step time.Duration) Query[RunTimeStep] {
	return newQuery[RunTimeStep]("the run time",
		"SELECT time, timed_runs AS timed, round(run_seconds / timed, 2) AS mean_seconds",
		fmt.Sprintf("FROM fallback_rate(%s, step = %d)", r.arguments(), int(step.Seconds())),
		"WHERE timed > 0 ORDER BY time").orFromSums(r, step,
		"sum(h.timed_runs) AS timed, round(sum(h.run_seconds) / timed, 2) AS mean_seconds", "GROUP BY time HAVING timed > 0")
}
