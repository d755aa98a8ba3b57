package query

import (
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// findingsLookBack is how long before a replay a finding that was still active is looked for.
const findingsLookBack = 48 * time.Hour

// pastFindings works out from when until when each finding was active, which the views
// say only of the present. It has the columns of activeFindings, and those two times.
func pastFindings(at Instants) string {
	since := at.First.Add(-findingsLookBack)
	forEver := fmt.Sprintf("toInt64(%d)", Always.Until.Unix())
	const next = "OVER (PARTITION BY certname ORDER BY ended_at ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)"
	runs := "FROM runs WHERE started_second >= " + store.Time(since) + " AND started_second <= " + store.Time(at.Last)
	return joinLines(
		"SELECT certname, environment, labels, kind AS finding, impact, cause, message, 0 AS seconds, active_from, active_until FROM (",
		// A finding holds until the second fresh catalog after its run.
		"SELECT p.certname AS certname, kind, impact, cause, message,",
		"    toInt64(ended_at) AS active_from, if(following = 0, "+forEver+", following) AS active_until",
		"FROM (SELECT certname, started_second, kind, impact, cause, message, ended_at",
		"    FROM (SELECT certname, started_second, transaction_hash, ended_at "+runs+") AS r",
		"    JOIN (SELECT * FROM run_problems WHERE kind != 'error' AND started_second >= "+store.Time(since)+") AS found USING "+runKey+") AS p",
		"ASOF LEFT JOIN (SELECT certname, started_second AS fresh_second, leadInFrame(toInt64(ended_at)) "+next+" AS following",
		"    "+runs+" AND catalog_source IN ('server', 'local')) AS fresh",
		"    ON fresh.certname = p.certname AND fresh.fresh_second > p.started_second",
		"UNION ALL",
		"SELECT certname, 'silent', '', 'silent', '', toInt64(ended_at) + toInt64(ifNull(usual + greatest(1.5 * usual, 300), 0)) AS silent_from, following",
		"FROM (SELECT certname, ended_at, leadInFrame(toInt64(ended_at), 1, "+forEver+") "+next+" AS following "+runs,
		"    UNION ALL SELECT certname, toDateTime(last_run_at, 'UTC'), "+forEver+" FROM nodes WHERE last_run_at < "+store.Time(since)+") AS gaps",
		"JOIN (SELECT certname, usual_interval_seconds AS usual FROM nodes WHERE usual IS NOT NULL AND NOT short_lived) AS paced USING (certname)",
		"WHERE silent_from < following",
		") AS past JOIN (SELECT certname, environment, labels FROM nodes WHERE NOT retired) AS n USING (certname)",
		"WHERE NOT "+isAccepted)
}
