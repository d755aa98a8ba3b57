-- Fallbacks, plugin churn and flapping. docs/findings.md gives the rules in words.
--
-- Every view takes the runs that started in [since, until). To judge them it
-- looks at earlier runs too, so the range never changes a verdict. Runs of
-- "puppet apply" are not compared with an agent's.

-- +goose NO TRANSACTION
-- +goose Up

CREATE OR REPLACE VIEW fallback_runs AS
SELECT run_id, certname, started_at, status, environment, fallbacks, fallback_impact, cause, cause_message
FROM runs
WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
  AND notEmpty(fallbacks);

-- A row for each step of so many seconds in which any run started.
CREATE OR REPLACE VIEW fallback_rate AS
SELECT
    toDateTime(intDiv(toUInt32(started_second), {step:UInt32}) * {step:UInt32}, 'UTC') AS time,
    count() AS runs,
    countIf(notEmpty(fallbacks)) AS fallback_runs,
    fallback_runs / runs AS rate,
    countIf(fallback_impact != 'none') AS harmful_runs,
    countIf(has(fallbacks, 'node_definition')) AS node_definition,
    countIf(has(fallbacks, 'cached_catalog')) AS cached_catalog,
    countIf(has(fallbacks, 'server_failover')) AS server_failover,
    countIf(has(fallbacks, 'environment_missing')) AS environment_missing,
    mapFilter((kind, count) -> count > 0, map(
        'cached_catalog', cached_catalog,
        'environment_missing', countIf(has(fallbacks, 'environment_missing') AND NOT has(fallbacks, 'cached_catalog')),
        'node_definition', countIf(has(fallbacks, 'node_definition') AND NOT has(fallbacks, 'environment_missing') AND NOT has(fallbacks, 'cached_catalog')),
        'server_failover', countIf(has(fallbacks, 'server_failover') AND length(fallbacks) = 1))) AS by_worst
FROM stored_runs FINAL
WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
GROUP BY time
ORDER BY time;

-- A row for each run that flapped, with the environments that it went through.
CREATE OR REPLACE VIEW flapping_runs AS
WITH
    -- Nearly every node stays in one environment, and its history need not be read.
    moved AS
    (
        SELECT certname
        FROM stored_runs
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 1 DAY AND started_second < {until:DateTime('UTC')}
        GROUP BY certname
        HAVING max(length(synced_environments)) > 1 OR min(environment) != max(environment)
    ),
    history AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash, synced_environments,
            catalog_source = 'server' AND environment != '' AS fresh,
            anyLastIf((started_second, synced_environments[-1]), notEmpty(synced_environments))
                OVER (node ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS last_sync,
            groupArrayIf((started_second, environment), fresh)
                OVER (node ROWS BETWEEN 11 PRECEDING AND CURRENT ROW) AS catalogs
        FROM runs
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY AND started_second < {until:DateTime('UTC')}
          AND certname IN moved AND catalog_source != 'local'
        WINDOW node AS (PARTITION BY certname ORDER BY started_at, transaction_hash)
    ),
    judged AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash,
            arrayCompact(if(last_sync.1 >= started_second - INTERVAL 7 DAY,
                arrayPushFront(synced_environments, last_sync.2), synced_environments)) AS run_path,
            length(run_path) > length(arrayDistinct(run_path)) AS within_run,

            arrayMap(c -> c.2, arrayFilter(c -> c.1 >= started_second - INTERVAL 1 DAY, catalogs)) AS recent,
            arrayCompact(recent) AS day_path,
            arrayDistinct(arrayFilter((name, visit) -> visit > 1, day_path, arrayEnumerateUniq(day_path))) AS returned_to,
            -- Only the run that moves is marked, so that the finding clears once the node stays put.
            fresh AND recent[-1] != recent[-2] AND has(returned_to, recent[-1]) AND length(returned_to) >= 2 AS across_runs
        FROM history
        WHERE started_second >= {since:DateTime('UTC')}
    )
SELECT
    {{runID "started_second" "transaction_hash" "certname"}} AS run_id,
    certname, started_at, toBool(within_run) AS within_run, toBool(across_runs) AS across_runs,
    if(across_runs, day_path, run_path) AS environments
FROM judged AS j
WHERE j.within_run OR j.across_runs;

-- A row for each run that churned, with the seconds that it spent on it. Where a
-- later run puts back what an earlier one took, both have a row, for their own part.
CREATE OR REPLACE VIEW plugin_churn AS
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
          AND certname IN (
              SELECT certname FROM stored_runs
              WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
                AND notEmpty(`drift.lost`))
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
              OR gain.id IN (
                  SELECT run_id FROM flapping_runs(since = {since:DateTime('UTC')}, until = '2100-01-01 00:00:00')
                  WHERE certname IN (SELECT certname FROM stored_runs WHERE started_second >= {since:DateTime('UTC')} AND has(`drift.lost`, false))))
    ),
    stretches AS
    (
        SELECT run_id, certname, started_at, churn_from AS began, churn_to AS ended, plugins_restored AS files, true AS own, '' AS loser
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
          AND plugins_restored > 0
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
GROUP BY run_id, certname, started_at;
