{{- /*
Takes a query with certname and logged_at, and adds each row's run as run_key, run_started_at and run_environment. Without one, run_key is 0.
That is the node's run that was going on then. Where the node's clock is wrong, it is the one that was going on if it ended as it arrived.
*/}}
{{- define "with_runs" -}}
WITH
    logged AS ({{.}}),
    candidates AS (
        SELECT
            toString(certname) AS node, started_at, toInt64(least(greatest(ifNull(duration_seconds, 0), 0), 86400) * 1000) AS took,
            toDateTime64(received_at, 3, 'UTC') AS arrived_at, imported,
            (toUInt64(started_second) * 4294967296 + transaction_hash, started_at, toString(environment)) AS run
        FROM stored_runs FINAL
        WHERE certname IN (SELECT certname FROM logged)
          AND started_second >= assumeNotNull((SELECT toDateTime(greatest(toInt64(min(logged_at)) - 86400, 0), 'UTC') FROM logged))
          AND started_second <= assumeNotNull((SELECT toDateTime(max(logged_at)) + INTERVAL 1 DAY FROM logged)))
SELECT * EXCEPT (node, begins, ends, run, own_run, tied), tied.1 AS run_key, tied.2 AS run_started_at, tied.3 AS run_environment
FROM (
    SELECT *, if(own_run.1 = 0 AND logged_at >= begins, run, own_run) AS tied
    FROM (
        SELECT logged.*, if(logged_at <= own.ends, own.run, defaultValueOfArgumentType(own.run)) AS own_run
        FROM logged
        ASOF LEFT JOIN (SELECT node, started_at AS begins, addMilliseconds(started_at, took + 2000) AS ends, run FROM candidates) AS own
            ON logged.certname = own.node AND logged.logged_at >= own.begins) AS l
    ASOF LEFT JOIN (
        SELECT node, subtractMilliseconds(arrived_at, argMax(took, started_at)) AS begins, addSeconds(arrived_at, 1) AS ends, max(c.run) AS run
        FROM candidates AS c WHERE NOT imported GROUP BY node, arrived_at) AS late
        ON l.certname = late.node AND l.logged_at <= late.ends)
{{- end}}

{{- /* The rows of the compiles view that meet a condition on stored_compiles. Given here, it spares reading the other nodes' runs. */}}
{{- define "compiles_where" -}}
SELECT
    certname, compiler, logged_at, outcome, environment, seconds, if(run_key = 0, '', {{template "id_of_key" "run_key"}}) AS run_id,
    error, reason, remedy, log_times, log_levels, log_sources, log_messages, omitted_lines
FROM ({{template "with_runs" (print `
    SELECT
        CAST(certname AS String) AS certname, compiler, logged_at, outcome, environment, seconds, error, reason, remedy, omitted_lines,
        "log.time" AS log_times, "log.level" AS log_levels, "log.source" AS log_sources, "log.message" AS log_messages
    FROM (SELECT * FROM stored_compiles FINAL WHERE ` . `)`)}})
{{- end}}
