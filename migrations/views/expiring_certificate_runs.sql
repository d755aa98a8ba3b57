-- A row for each run after which a certificate or the revocation list of its node is about to expire. An agent that can renew its certificate does so as a run begins.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | kinds | Array(String) | Which expire: `node`, `ca` or `crl`
-- | expiries | Array(DateTime) | When each does

{{define "kind"}}certificate_expiring{{end}}
{{define "subjects"}}arrayMap(kind -> transform(kind, ['node', 'ca', 'crl'], ['the node\'s certificate', 'the CA\'s certificate', 'the revocation list']), kinds){{end}}
{{define "detail"}}arrayStringConcat(arrayMap((what, at) -> concat(what, ' expires on ', toString(toDate(at))), {{template "subjects"}}, expiries), ', '){{end}}
{{define "suspect"}}certname IN (SELECT certname FROM stored_certificates WHERE {{template "due_at"}} <= now()){{end}}
{{define "reach_days"}}1{{end}}

SELECT run_id, certname, started_at, arraySort(groupArray(held.kind)) AS kinds, arraySort((at, kind) -> kind, groupArray(in_force.2), groupArray(held.kind)) AS expiries
FROM (
    SELECT run_id, CAST(certname AS String) AS certname, started_at, {{template "dated_second"}} AS dated_second, {{template "ended_at"}} AS ended_at,
        catalog_source = 'server' AS fresh
    FROM stored_runs FINAL
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
      AND {{template "suspect"}} {{template "and_judged" .}} AND NOT {{template "is_preview"}}) AS r
JOIN (
    SELECT certname, toString(kind) AS kind, arraySort(groupArray((read_at, expires_at, written_at, {{template "due_at"}}, valid_from))) AS readings
    FROM stored_certificates FINAL
    WHERE {{template "suspect"}} {{template "and_judged" .}}
    GROUP BY certname, kind) AS held USING (certname)
WHERE (arrayLast(reading -> reading.3 <= ended_at, readings) AS in_force).1 > 0 AND in_force.4 <= dated_second
  -- A node that still gets its catalog after that has another, of which Runtrail has not heard.
  AND NOT (fresh AND dated_second > in_force.2)
  -- Puppet's CA dates a certificate back by a day. So this one was issued for this run, as a short-lived one is for every run.
  AND NOT (held.kind = 'node' AND abs(in_force.5 + INTERVAL 1 DAY - dated_second) < 600)
GROUP BY run_id, certname, started_at
