package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// Lull is how long the fleet has sent no run, and how long it is ever quiet for.
type Lull struct {
	LastRunAt time.Time `ch:"last_run"`
	// UsualSeconds is the third longest pause of the day before, so that an outage or two set no standard.
	UsualSeconds int64 `ch:"usual_pause"`
}

// FleetLull has no row where too few runs have come to tell, or no node is expected to send more.
// Nodes that retired by themselves still count, or an outage would end by lasting long enough.
func FleetLull() Query[Lull] {
	return newQuery[Lull]("the time since the last run",
		"WITH (SELECT max(last_run_at) FROM nodes WHERE NOT retired_by_hand AND NOT short_lived) AS newest",
		"SELECT max(ended_at) AS last_run,",
		"    toInt64(arrayReverseSort(arrayDifference(arraySort(groupUniqArray(toInt64(toStartOfMinute(ended_at))))))[3]) AS usual_pause",
		"FROM runs WHERE started_second >= toDateTime(newest) - INTERVAL 1 DAY AND toInt64(newest) > 0",
		"HAVING uniqExact(toStartOfMinute(ended_at)) >= 10")
}

// Recent counts the runs of one sort that ended in each of some windows.
type Recent struct {
	// Environment is the node's.
	Environment string `ch:"environment"`
	// Measure is status, impact, fallback or churn. Of is the status, the impact or the kind of fallback.
	Measure  string `ch:"measure"`
	Of       string `ch:"value"`
	Accepted bool   `ch:"is_accepted"`
	// Amounts has runs, or seconds of churn, in the order of the windows.
	Amounts []float64 `ch:"amounts"`
}

// RecentRuns takes the windows from the shortest to the longest.
func RecentRuns(now time.Time, windows []time.Duration) Query[Recent] {
	r := Signal{Window: windows[len(windows)-1]}.span(Now(now))
	amounts := func(format string) string {
		terms := make([]string, len(windows))
		for i, window := range windows {
			terms[i] = fmt.Sprintf(format, "ended_at > "+store.Time(now.Add(-window)))
		}
		return "[" + strings.Join(terms, ", ") + "]"
	}
	return newQuery[Recent]("the recent runs",
		"SELECT "+nodeEnvironment+", 'status' AS measure, toString(r.status) AS value, false AS is_accepted, sumForEach(counts) AS amounts",
		"FROM (SELECT certname, environment, status, "+amounts("toFloat64(countIf(%s))")+" AS counts FROM runs WHERE "+endedIn(r)+" GROUP BY ALL) AS r",
		"LEFT JOIN (SELECT certname, environment FROM stored_nodes FINAL) AS n USING (certname)",
		"GROUP BY ALL",
		"UNION ALL",
		"SELECT toString(environment), part.1, part.2, toBool(part.3), "+amounts("round(sumIf(part.4, %s), 3)")+" FROM (",
		// A run counts once by impact: under the worst of its fallbacks that are not accepted, if it has any.
		"SELECT environment, ended_at, if(kind = 'plugin_churn', [('churn', '', min(accepted), sum(seconds))], arrayPushBack(",
		"    groupArray(('fallback', fallback, accepted, 1)), ('impact', argMin(impact, (accepted, impact = 'none')), min(accepted), 1))) AS parts",
		"FROM ("+endedProblems(r, "fallback", "plugin_churn")+") GROUP BY environment, ended_at, kind, certname, started_second, transaction_hash",
		") ARRAY JOIN parts AS part",
		"GROUP BY ALL")
}
