-- A row for each [preview](nodes.md#no-op-runs): a no-op run for another environment than its node's own.
--
-- Group: detections
-- | certname | String | The node
-- | started_second | DateTime | The run's start, cut to the second
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | received_at | DateTime | When the queue took it
-- | environment | String | The one that was previewed
-- | own_environment | String | The node's own at that time

-- A node has gone over to no-op once it has had this many such runs in a row, over a day. Its environment then follows them.
{{define "settling_runs"}}10{{end}}
{{define "suspect" -}}
max({{template "recent"}} AND ifNull(noop, false))
AND (NOT min(ifNull(noop, false)) OR countIf(started_second < {since:DateTime('UTC')} - INTERVAL 1 DAY) < {{template "settling_runs"}})
{{- end}}

WITH
    history AS
    (
        SELECT
            certname, started_second, transaction_hash, received_at, environment, {{template "dated_at"}} AS dated_at,
            ifNull(noop, false) AS dry, catalog_source = 'local' AS applied_locally, toString(environments[1]) AS began_in,
            anyLastIf(began_in, NOT dry AND began_in != '') OVER earlier AS usually_begins_in,
            anyLastIf(toString(environment), NOT dry AND environment != '' AND catalog_source IN ('server', 'local')) OVER earlier AS served_in,
            anyLastIf(toString(environment), NOT dry AND environment != '') OVER earlier AS ran_in,
            countIf(NOT dry) OVER earlier AS enforcing_runs
        FROM stored_runs FINAL
        WHERE {{template "suspects" .}}
        WINDOW earlier AS (PARTITION BY certname, applied_locally ORDER BY dated_at, started_at, transaction_hash ROWS UNBOUNDED PRECEDING)
    ),
    streaks AS
    (
        SELECT *, count() OVER streak > {{template "settling_runs"}} AND min(dated_at) OVER streak <= dated_at - INTERVAL 1 DAY AS settled
        FROM history
        WHERE dry
        WINDOW streak AS (
            PARTITION BY certname, applied_locally, enforcing_runs ORDER BY dated_at, started_second, transaction_hash ROWS UNBOUNDED PRECEDING)
    )
SELECT
    CAST(s.certname AS String) AS certname, started_second, transaction_hash, received_at,
    -- The server can have sent the agent back from the environment that was asked for.
    if(s.environment = own_environment AND began_in != '' AND began_in != usually_begins_in, began_in, toString(s.environment)) AS environment,
    if(served_in = '', ran_in, served_in) AS own_environment
FROM streaks AS s
WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
  AND own_environment != '' AND environment != '' AND environment != own_environment AND NOT settled
