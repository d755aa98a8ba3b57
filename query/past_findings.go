package query

import (
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// findingsLookBack is how long before a replay a finding that was still active is looked for.
const findingsLookBack = 48 * time.Hour

var (
	forEver = fmt.Sprintf("toInt64(%d)", Always.Until.Unix())
	// nextEnd is that of the node's next run.
	nextEnd = "leadInFrame(toInt64(ended_at), 1, " + forEver + ") OVER (PARTITION BY certname ORDER BY ended_at ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)"
)

// pastFindings works out from when until when each finding was active, which the views
// say only of the present. It has the columns of activeFindings, and those two times.
func pastFindings(at Instants) string {
	since := at.First.Add(-findingsLookBack)
	runs := "FROM runs WHERE NOT preview AND started_second >= " + store.Time(since) + " AND started_second <= " + store.Time(at.Last)
	return joinLines(
		"SELECT certname, environment, labels, kind AS finding, impact, cause, reason, message, 0 AS seconds, active_from, active_until FROM (",
		// A finding holds until the end of the first run that clears it.
		"SELECT p.certname AS certname, kind, impact, cause, reason, problem_id, message,",
		"    toInt64(ended_at) AS active_from, if(cleared_at = 0, "+forEver+", cleared_at) AS active_until",
		"FROM (SELECT certname, kind, impact, cause, reason, problem_id, message, ended_at, "+views.Rule("dated_at")+" AS dated_at FROM run_problems",
		"    WHERE kind != 'error' AND started_second >= "+store.Time(since)+" AND started_second <= "+store.Time(at.Last)+") AS p",
		"ASOF LEFT JOIN (SELECT toString(certname) AS certname, clears_before, toInt64(ended_at) AS cleared_at",
		"    FROM node_runs(since = "+store.Time(since)+") WHERE clears_before > 0 AND started_second <= "+store.Time(at.Last)+") AS clearing",
		"    ON clearing.certname = p.certname AND clearing.clears_before > p.dated_at",
		"UNION ALL",
		"SELECT certname, 'silent', '', 'silent', 'silent', silence_id, '', toInt64(ended_at) + patience AS silent_from, following",
		"FROM (SELECT certname, ended_at, "+nextEnd+" AS following "+runs,
		"    UNION ALL SELECT certname, last_ended_at, "+forEver+" FROM nodes WHERE last_run_at < "+store.Time(since)+") AS gaps",
		"JOIN (SELECT certname, assumeNotNull(silent_at - last_ended_at) AS patience, "+silenceID+" AS silence_id FROM nodes WHERE silent_at IS NOT NULL AND NOT short_lived) AS paced",
		"    USING (certname)",
		"WHERE silent_from < following",
		") AS past JOIN (SELECT certname, environment, labels FROM nodes WHERE NOT retired) AS n USING (certname)",
		"WHERE NOT "+isAccepted)
}
