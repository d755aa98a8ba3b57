package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Phases are Puppet's names for the steps of a run, in their order.
var Phases = []string{"startup_time", "node_retrieval", "plugin_sync", "fact_generation", catalogPhase, "convert_catalog", "catalog_application"}

const catalogPhase = "config_retrieval"

// notTypes are the timings that are of no type of resource.
var notTypes = append([]string{"total", "transaction_evaluation", "inspect", "last_run"}, Phases...)

// IsResourceType reports whether a timing is that of one.
func IsResourceType(timing string) bool { return !slices.Contains(notTypes, timing) }

// TimeFilter picks rows of the run_times view.
type TimeFilter struct {
	// Environments are patterns.
	Environments []string
	Compiler     string
}

// TimeSpent is where some of the runs' time went, step by step.
type TimeSpent struct {
	// By is phase, type, compiler or environment, or run for the whole. A compiler's time is the wait for its catalogs.
	By    string      `ch:"dimension"`
	Name  string      `ch:"name"`
	Times []time.Time `ch:"times"`
	// Runs are those of the compiler, the environment or the whole. A phase or a type has zeros, since it counts for all.
	Runs    []uint64  `ch:"step_runs"`
	Seconds []float64 `ch:"step_seconds"`
}

// mostNames bounds the rows of one kind. Those with the most time are kept.
const mostNames = 30

// TimesSpent has the steps in which any run started that says how long it took.
func TimesSpent(r Range, step time.Duration, f TimeFilter) Query[TimeSpent] {
	var where conditions
	where.like("environment ILIKE %s", f.Environments)
	where.with("compiler = %s", f.Compiler)
	from := func(sums string) string {
		return joinLines(
			"SELECT dimension, name, arraySort(groupArray((time, runs, seconds))).1 AS times,",
			"    arraySort(groupArray((time, runs, seconds))).2 AS step_runs, arraySort(groupArray((time, runs, seconds))).3 AS step_seconds",
			"FROM (SELECT part.1 AS dimension, part.2 AS name, time, sum(part.3) AS runs, round(sum(part.4), 3) AS seconds",
			"    FROM (SELECT * FROM "+sums+" "+where.where()+") AS t",
			"    ARRAY JOIN arrayConcat(",
			"        [('run', '', t.runs, t.seconds), ('environment', environment, t.runs, t.seconds), ('compiler', compiler, t.runs, timings["+store.Quote(catalogPhase)+"])],",
			"        arrayMap((timing, spent) -> (multiIf(has("+store.List(Phases)+", timing), 'phase', has("+store.List(notTypes)+", timing), '', 'type'), timing, 0, spent),",
			"            mapKeys(timings), mapValues(timings))) AS part",
			"    WHERE dimension != '' AND (name != '' OR dimension = 'run') GROUP BY dimension, name, time)",
			fmt.Sprintf("GROUP BY dimension, name ORDER BY dimension, sum(seconds) DESC, name LIMIT %d BY dimension", mostNames))
	}
	q := newQuery[TimeSpent]("the run time", from(fmt.Sprintf("run_times(%s, step = %d)", r.arguments(), int(step.Seconds()))))
	if r.isOfSums(step) {
		q.fromSums = from("(SELECT " + stepStart("h.time", step) + " AS time, one.environment AS environment, one.compiler AS compiler, one.runs AS runs, " +
			"one.seconds AS seconds, one.timings AS timings FROM " + r.sums() + " ARRAY JOIN run_times AS one)")
	}
	return q
}

// RecentTime is the time of an environment's runs on one compiler, which ended in one of some windows.
type RecentTime struct {
	Window      uint32             `ch:"nth"`
	Environment string             `ch:"environment"`
	Compiler    string             `ch:"compiler"`
	Runs        uint64             `ch:"runs"`
	Seconds     float64            `ch:"seconds"`
	Timings     map[string]float64 `ch:"timings"`
}

// RecentTimes takes the windows from the shortest to the longest, and numbers them from 0.
func RecentTimes(now time.Time, windows []time.Duration) Query[RecentTime] {
	starts := make([]int64, len(windows))
	for i, window := range windows {
		starts[i] = now.Add(-window).Unix()
	}
	return newQuery[RecentTime]("the recent run time",
		"WITH "+views.Rule("ended_at")+" AS ended_at, "+strings.ReplaceAll(fmt.Sprint(starts), " ", ", ")+" AS starts",
		"SELECT toUInt32(arrayJoin(arrayFilter((nth, start) -> ended_at > start, arrayEnumerate(starts), starts)) - 1) AS nth,", views.Rule("time_sums"),
		"FROM stored_runs AS r FINAL",
		"WHERE "+endedIn(Signal{Window: windows[len(windows)-1]}.span(Now(now)))+" AND duration_seconds IS NOT NULL AND NOT "+views.Rule("is_preview"),
		"GROUP BY nth, environment, compiler")
}
