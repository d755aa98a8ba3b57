package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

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
		"SELECT environment, 'status' AS measure, toString(run_status) AS value, false AS is_accepted, "+amounts("toFloat64(countIf(%s))")+" AS amounts",
		"FROM ("+endedRuns(r, placedNodes)+")",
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
