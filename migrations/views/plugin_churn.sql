-- A row for each run that churned. Where a later run puts back what an earlier one took, both have a row, for their own part.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | within_run | Bool | It put back what it had removed itself
-- | across_runs | Bool | It shared the churn with another run
-- | plugins_restored | UInt64 | The files that it put back
-- | churn_seconds | Nullable(Float64) | Its own share of the time
-- | earlier_run_id | String | The run that lost what this one put back, if that was all its churn

{{define "kind"}}plugin_churn{{end}}
{{define "detail"}}multiIf(NOT across_runs, 'within the run', within_run, 'within the run and across runs', 'across runs'){{end}}
{{define "other_run_id"}}earlier_run_id{{end}}
{{define "churn_seconds"}}churn_seconds{{end}}
{{define "across_runs"}}across_runs{{end}}
{{define "reach_days"}}7{{end}}
{{define "judged_with"}}flapping{{end}}
{{define "suspect"}}max({{template "recent"}} AND (has(findings, 'plugin_churn') OR notEmpty(`drift.lost`))){{end}}

WITH
    -- The two runs can be a week apart, and either can lie outside the range.
    changes AS
    (
        SELECT
            certname, started_at, transaction_hash, key, lost, files, time,
            CAST((run_id, started_at, environment, fallbacks, catalog_source = 'server', sync_from, sync_to),
                'Tuple(id String, started_at DateTime64(3, \'UTC\'), environment String, fallbacks Array(String), fresh Bool,
                       sync_from Nullable(DateTime64(3, \'UTC\')), sync_to Nullable(DateTime64(3, \'UTC\')))') AS run
        FROM stored_runs FINAL
        ARRAY JOIN `drift.key` AS key, `drift.lost` AS lost, `drift.files` AS files, `drift.time` AS time
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY
          AND toInt64(started_second) < toInt64({until:DateTime('UTC')}) + 7 * 86400
          AND {{template "suspects" .}} AND NOT {{template "is_preview"}}
    ),
    pairs AS
    (
        SELECT
            certname, lost, files, run AS gain, time AS gained_at,
            lagInFrame(lost) OVER path AS was_lost,
            lagInFrame(run) OVER path AS loss,
            lagInFrame(time) OVER path AS lost_at
        FROM changes
        WINDOW path AS (PARTITION BY certname, key ORDER BY started_at, transaction_hash ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
    ),
    put_back AS
    (
        SELECT *
        FROM pairs
        WHERE was_lost AND NOT lost AND loss.started_at >= gain.started_at - INTERVAL 7 DAY
          AND (
              -- A fallback left the node in another environment. A warning that both runs
              -- have, on a run that got its catalog all the same, was not what moved it.
              (notEmpty(loss.fallbacks) AND (loss.environment != gain.environment OR loss.environment = '')
                  AND NOT (loss.fresh AND hasAll(gain.fallbacks, loss.fallbacks)))
              -- Or the other server had other code.
              OR (has(loss.fallbacks, 'server_failover') AND NOT has(gain.fallbacks, 'server_failover'))
              OR gain.id IN (SELECT run_id FROM {{.FromSinceOn "flapping_runs"}}))
    ),
    stretches AS
    (
        SELECT run_id, certname, started_at, churn_from AS began, churn_to AS ended, plugins_restored AS files, true AS own, '' AS loser
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
          -- What a run shows alone is decided by its diagnosis.
          AND has(findings, 'plugin_churn') AND NOT {{template "is_preview"}} {{template "and_judged" .}}
        UNION ALL
        SELECT part.1, certname, part.2, part.3, part.4, part.5, false, part.6
        FROM put_back
        ARRAY JOIN [
            (loss.id, loss.started_at, lost_at, loss.sync_to, 0, ''),
            (gain.id, gain.started_at, gain.sync_from, gained_at, files, loss.id)] AS part
        WHERE part.2 >= {since:DateTime('UTC')} AND part.2 < {until:DateTime('UTC')}
    )
SELECT
    run_id, CAST(certname AS String) AS certname, started_at,
    toBool(max(own)) AS within_run,
    toBool(NOT min(own)) AS across_runs,
    sum(files) AS plugins_restored,
    dateDiff('millisecond', min(began), max(ended)) / 1000 AS churn_seconds,
    if(within_run, '', max(loser)) AS earlier_run_id
FROM stretches
GROUP BY run_id, certname, started_at
