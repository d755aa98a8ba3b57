-- What shows only when a run is held against the node's other runs, or against the
-- fleet's. docs/findings.md gives the rules in words.
--
-- Each view has a row for each run in [since, until) that has the finding, and looks
-- outside that range to judge it. A first pass picks the few nodes whose history
-- is worth reading.

-- +goose NO TRANSACTION
-- +goose Up

CREATE OR REPLACE VIEW resource_collapses AS
WITH
    7 AS built_in,
    started_second >= {since:DateTime('UTC')} - INTERVAL 8 DAY AND started_second < {until:DateTime('UTC')}
        AND catalog_source IN ('server', 'local') AND resources_total > 0 AS counted,
    sized AS
    (
        SELECT
            run_id, certname, started_at, started_second, catalog_source, assumeNotNull(resources_total) AS total,
            -- A size counts once two runs in a row have had it, so that one test run sets no standard.
            least(total, lagInFrame(total, 1, total) OVER (
                PARTITION BY certname, catalog_source ORDER BY started_at ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)) AS usual
        FROM runs
        WHERE counted AND certname IN (
            SELECT certname FROM stored_runs WHERE counted
            GROUP BY certname HAVING 4 * (min(resources_total) - built_in) <= max(resources_total) - built_in
               AND max(resources_total) - min(resources_total) >= 20)
    ),
    judged AS
    (
        SELECT *, max((usual, run_id)) OVER (
            PARTITION BY certname, catalog_source ORDER BY toUInt32(started_second) RANGE BETWEEN 604800 PRECEDING AND CURRENT ROW) AS before
        FROM sized
    )
SELECT run_id, certname, started_at, total AS resources_total, before.1 AS resources_before, before.2 AS earlier_run_id
FROM judged
WHERE started_second >= {since:DateTime('UTC')} AND 4 * (total - built_in) <= before.1 - built_in AND before.1 - total >= 20;

-- Earlier runs do not count if they got no catalog for another reason.
CREATE OR REPLACE VIEW first_run_failures AS
WITH
    arrayFirst((subject, type) -> type = 'catalog_error', `event.subject`, `event.type`) AS missing_key,
    history AS
    (
        SELECT
            toString(certname) AS certname, min(started_at) AS appeared, minOrNullIf(started_at, first_sync) AS synced,
            minIf((started_at, run_id, missing_key), catalog_source != 'none' OR missing_key != '') AS first,
            minIf((started_at, run_id), catalog_source = 'server') AS working
        FROM stored_runs AS s FINAL
        WHERE catalog_source != 'local' AND s.certname IN (
            SELECT certname FROM stored_runs
            PREWHERE catalog_source = 'none'
            WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND missing_key != '')
        GROUP BY certname
    )
SELECT first.2 AS run_id, certname, first.1 AS started_at, first.3 AS hiera_key, working.2 AS working_run_id
FROM history
WHERE hiera_key != '' AND working.1 > first.1 AND working.1 <= first.1 + INTERVAL 7 DAY
  AND started_at >= {since:DateTime('UTC')} AND started_at < {until:DateTime('UTC')}
  -- In the first hour of collection every node looks new.
  AND (ifNull(synced <= started_at, false) OR appeared > (SELECT min(started_second) FROM stored_runs) + INTERVAL 1 HOUR);

-- A run is judged by the nodes that have labels and ran on its UTC day, the day before or the day after.
CREATE OR REPLACE VIEW cohort_failures AS
WITH
    toDate(started_second) BETWEEN toDate({since:DateTime('UTC')}) - 1 AND toDate({until:DateTime('UTC')}) + 1 AS nearby,
    -- A release means nothing without its system's name. Every node has the label ('', ''), which counts them all.
    labelled AS
    (
        SELECT certname, arrayPushBack(arrayMap(
            (name, value) -> (name, if(name LIKE 'os.release.%', concat(labels['os.name'], ' ', value), value)),
            mapKeys(labels), mapValues(labels)), ('', '')) AS pairs
        FROM node_labels
    ),
    -- Likewise, every node has the error ''.
    node_days AS
    (
        SELECT
            toString(certname) AS certname, arrayJoin([date - 1, date, date + 1]) AS day,
            arrayPushBack(groupUniqArrayArray(day_errors), '') AS node_errors
        FROM (
            SELECT certname, toDate(started_second) AS date, groupUniqArrayArray(errors) AS day_errors
            FROM stored_runs WHERE nearby GROUP BY certname, date)
        GROUP BY certname, day
    ),
    counted AS
    (
        SELECT
            day, error, pair, count() AS failing_with_label,
            max(if(pair.1 = '', failing_with_label, 0)) OVER (PARTITION BY day, error) AS failing_nodes,
            max(if(error = '', failing_with_label, 0)) OVER (PARTITION BY day, pair) AS with_label,
            max(if(error = '' AND pair.1 = '', failing_with_label, 0)) OVER (PARTITION BY day) AS all_nodes
        FROM node_days
        JOIN labelled USING (certname)
        ARRAY JOIN node_errors AS error
        ARRAY JOIN pairs AS pair
        GROUP BY day, error, pair
    ),
    cohorts AS
    (
        SELECT
            day, error, pair, failing_with_label, failing_nodes,
            with_label - failing_with_label AS healthy_with_label, all_nodes - failing_nodes AS healthy_nodes,
            failing_with_label / failing_nodes - healthy_with_label / healthy_nodes AS separation
        FROM counted
        WHERE error != '' AND failing_with_label >= 2 AND healthy_nodes > 0 AND separation >= 0.5
          AND failing_with_label >= 0.8 * failing_nodes
          -- The nodes without the label are spared.
          AND 5 * (failing_nodes - failing_with_label) / (all_nodes - with_label) <= failing_with_label / with_label
          -- Half of the group fails, or chance would hardly put all these failures in it.
          AND (2 * failing_with_label >= with_label OR pow(with_label / all_nodes, failing_with_label) < 0.001)
        ORDER BY separation DESC, indexOf(['os.family', 'os.name'], pair.1) DESC, pair.1 = 'os.release.full', pair
        LIMIT 1 BY day, error
    )
SELECT
    run_id, certname, started_at, error, pair.1 AS label, pair.2 AS value,
    failing_with_label, failing_nodes, healthy_with_label, healthy_nodes
FROM (
    SELECT run_id, certname, started_at, toDate(started_second) AS day, arrayJoin(errors) AS error FROM runs
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}) AS failures
JOIN cohorts USING (day, error)
JOIN labelled USING (certname)
WHERE has(pairs, pair)
ORDER BY separation DESC, error
LIMIT 1 BY run_id, certname;

-- Runs that applied nothing, and no-op runs, neither count nor break a series.
CREATE OR REPLACE VIEW repeated_changes AS
WITH
    started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY AND started_second < {until:DateTime('UTC')}
        AND catalog_source IN ('server', 'cache', 'local') AND NOT ifNull(noop, false) AS applied,
    status != 'unchanged' AND ifNull(resources_changed, 1) > 0 AS changed,
    history AS
    (
        SELECT
            run_id, toString(certname) AS certname, started_at, started_second,
            groupArray((started_second, run_id, arrayFilter((subject, type) -> type = 'resource_changed', `event.subject`, `event.type`))) OVER (
                PARTITION BY certname, catalog_source = 'local' ORDER BY started_at, transaction_hash
                ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS series
        FROM stored_runs AS s FINAL
        WHERE applied AND s.certname IN (
            SELECT certname FROM stored_runs
            WHERE applied AND (changed OR catalog_source != 'local') AND certname IN (
                SELECT certname FROM stored_runs WHERE applied AND changed AND started_second >= {since:DateTime('UTC')})
            GROUP BY certname
            HAVING hasSubstr(arrayMap(run -> run % 2, arrayCompact(arraySort(groupArray(toUnixTimestamp64Milli(started_at) * 2 + changed)))), [1, 1, 1, 1]))
    )
SELECT
    run_id, certname, started_at,
    arraySort(arrayIntersect(series[1].3, series[2].3, series[3].3, series[4].3)) AS resources, series[1].2 AS earlier_run_id
FROM history
WHERE started_second >= {since:DateTime('UTC')} AND series[1].1 >= started_second - INTERVAL 7 DAY AND notEmpty(resources);

-- A compiler's fresh catalogs fall into streaks of one commit. A streak puts its commit
-- in charge of the environment if the commit is new there, or if it is a rollback. A run
-- is stale half an hour after its own commit lost that place. The order of two commits
-- can have been settled at any time, so all of the history is read.
CREATE OR REPLACE VIEW stale_code_runs AS
WITH
    1800 AS grace,
    toInt64(started_second) <= toInt64({until:DateTime('UTC')}) + 86400 AND catalog_source = 'server' AND code_commit != '' AS fresh,
    minutes AS
    (
        SELECT
            toString(environment) AS environment, toString(compiler) AS compiler, toString(code_commit) AS commit,
            toInt64(min(started_second)) AS at, min(toUInt64(started_second) * 4294967296 + transaction_hash) AS first_key,
            {{runID "min(started_second)" "first_key % 4294967296" "toString(argMin(certname, toUInt64(started_second) * 4294967296 + transaction_hash))"}} AS first_run_id,
            lagInFrame(commit, 1, '') OVER (
                PARTITION BY environment, compiler ORDER BY at, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS previous
        FROM stored_runs AS s FINAL
        WHERE fresh
        GROUP BY s.environment, s.compiler, s.code_commit, toStartOfMinute(started_second)
    ),
    streaks AS
    (
        SELECT
            environment, compiler, commit, min(at) AS began, max(at) - began AS lasted, min(first_run_id) AS run_id, argMin(previous, at) AS prior,
            min(began) OVER (PARTITION BY environment) AS history_began,
            min(began) OVER (PARTITION BY environment, commit) AS appeared,
            began > min(began) OVER (PARTITION BY environment, compiler, commit) AS returns,
            leadInFrame(commit, 1, '') OVER (
                PARTITION BY environment, compiler ORDER BY streak ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next
        FROM (
            SELECT *, sum(commit != previous) OVER (PARTITION BY environment, compiler ORDER BY at, commit ROWS UNBOUNDED PRECEDING) AS streak
            FROM minutes)
        GROUP BY environment, compiler, commit, streak
    ),
    compared AS
    (
        SELECT
            *,
            -- Of two commits that were both there from the start, neither is known to be the newer.
            if(appeared - history_began >= grace, appeared, history_began) AS rank,
            lagInFrame(rank, 1, rank) OVER (
                PARTITION BY environment, compiler ORDER BY began, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prior_rank,
            lagInFrame(appeared, 1, appeared) OVER (
                PARTITION BY environment, compiler ORDER BY began, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prior_appeared
        FROM streaks
    ),
    takeovers AS
    (
        SELECT environment, commit, run_id AS first_run_id, toDateTime(if(prior = '' OR mixed AND began = appeared, rank, began), 'UTC') AS took_over
        FROM (
            SELECT
                *,
                -- Workers that disagree keep taking turns. In a deploy or a rollback they soon stop.
                returns AND began >= prior_appeared + grace AS late_return,
                maxIf(began, late_return) OVER nearby - minIf(began, late_return) OVER nearby >= grace AS mixed
            FROM compared
            WINDOW nearby AS (PARTITION BY environment, compiler, commit ORDER BY began RANGE BETWEEN 21600 PRECEDING AND 21600 FOLLOWING))
        WHERE began = appeared
           OR rank > prior_rank AND returns
           OR rank <= prior_rank AND prior != '' AND (NOT mixed OR lasted >= if(next = prior, 6, 1) * 3600)
    ),
    reigns AS
    (
        SELECT environment, reign.2 AS code_commit, reign.1 AS reign_began,
            arrayFirst(t -> t.1 > reign.1 AND t.2 != reign.2, all) AS displacement
        FROM (SELECT environment, arraySort(groupArray((took_over, commit, first_run_id))) AS all FROM takeovers GROUP BY environment)
        ARRAY JOIN all AS reign
    )
SELECT
    {{runID "started_second" "transaction_hash" "certname"}} AS run_id,
    certname, started_at, environment, compiler, code_commit,
    displacement.2 AS displaced_by, displacement.1 AS displaced_at, displacement.3 AS displacing_run_id
FROM (
    SELECT
        certname, started_at, started_second, transaction_hash,
        toString(environment) AS environment, toString(compiler) AS compiler, toString(code_commit) AS code_commit
    FROM runs AS own
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND catalog_source = 'server' AND own.code_commit != '') AS r
ASOF JOIN reigns ON r.environment = reigns.environment AND r.code_commit = reigns.code_commit AND r.started_second >= reigns.reign_began
WHERE displaced_by != '' AND started_second >= displaced_at + grace;

CREATE OR REPLACE VIEW stale_catalog_runs AS
WITH
    cached AS
    (
        SELECT certname FROM stored_runs
        WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND catalog_source = 'cache'
    ),
    -- All the runs before the range count as one.
    history AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash, catalog_source = 'cache' AND status != 'failed' AS green_on_cache,
            has(fallbacks, 'cached_catalog') AS on_failure, catalog_source IN ('cache', 'none') AS had_none, started_at AS first_at,
            if(catalog_source = 'server', toUnixTimestamp64Milli(started_at), 0) AS fresh_at, transaction_hash AS fresh_hash
        FROM stored_runs FINAL
        PREWHERE certname IN cached AND started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
        WHERE catalog_source != 'local'
        UNION ALL
        SELECT
            certname, max(started_at), max(started_second), 0, false, false, argMax(catalog_source IN ('cache', 'none'), started_at), min(started_at),
            maxIf(toUnixTimestamp64Milli(started_at), catalog_source = 'server'), argMaxIf(transaction_hash, started_at, catalog_source = 'server')
        FROM stored_runs FINAL
        PREWHERE certname IN cached AND started_second < {since:DateTime('UTC')}
        WHERE catalog_source != 'local'
        GROUP BY certname
    ),
    judged AS
    (
        SELECT
            *, fromUnixTimestamp64Milli(max(fresh_at) OVER node, 'UTC') AS last_fresh, argMax(fresh_hash, fresh_at) OVER node AS last_fresh_hash,
            min(first_at) OVER node AS first_stored, lagInFrame(had_none) OVER node AS last_had_none
        FROM history
        WINDOW node AS (PARTITION BY certname ORDER BY started_at, transaction_hash ROWS UNBOUNDED PRECEDING)
    )
SELECT
    {{runID "started_second" "transaction_hash" "certname"}} AS run_id,
    toString(certname) AS certname, started_at, nullIf(last_fresh, toDateTime64(0, 3, 'UTC')) AS last_fresh_catalog_at,
    if(last_fresh_catalog_at IS NULL, '',
        {{runID "last_fresh" "last_fresh_hash" "certname"}}) AS last_fresh_run_id
FROM judged
WHERE green_on_cache
  -- One miss is only a fallback, and a cached catalog that was asked for may be meant for a while.
  AND (on_failure AND last_had_none OR greatest(last_fresh, first_stored) <= started_at - toIntervalHour(if(on_failure, 1, 24)));

-- All that shows only beside other runs, each with its figures in words and the run
-- that it was held against. Ingest keeps a copy of this in stored_findings.
CREATE OR REPLACE VIEW compared_findings AS
SELECT
    'resource_collapse' AS kind, certname, run_id, started_at,
    format('{} resources, down from {}', resources_total, resources_before) AS detail, [''] AS subjects,
    earlier_run_id AS other_run_id, CAST(NULL AS Nullable(Float64)) AS churn_seconds
FROM resource_collapses(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'first_run_failure', certname, run_id, started_at,
    format('no value for the Hiera key {}; a fact in the hierarchy was probably missing at boot', hiera_key), [''], working_run_id, NULL
FROM first_run_failures(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'cohort_failure', certname, run_id, started_at,
    format('{} = {} on {} of {} failing nodes and {} of {} healthy ones: {}',
        label, value, failing_with_label, failing_nodes, healthy_with_label, healthy_nodes, error), [error], '', NULL
FROM cohort_failures(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'changes_every_run', certname, run_id, started_at,
    concat(arrayStringConcat(arraySlice(resources, 1, 5), ', '), if(length(resources) > 5, format(' and {} more', length(resources) - 5), '')),
    arraySlice(resources, 1, 20), earlier_run_id, NULL
FROM repeated_changes(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'stale_code', certname, run_id, started_at,
    format('{} served commit {} of {}, which {} displaced at {} UTC',
        if(compiler = '', 'an unnamed compiler', compiler), code_commit, environment, displaced_by, toString(displaced_at)),
    [if(compiler = '', environment, format('{} on {}', environment, compiler))], displacing_run_id, NULL
FROM stale_code_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'stale_catalog', certname, run_id, started_at,
    if(last_fresh_run_id = '', 'no fresh catalog in any stored run',
        format('no fresh catalog since {} UTC', toString(toDateTime(assumeNotNull(last_fresh_catalog_at), 'UTC')))),
    [''], last_fresh_run_id, NULL
FROM stale_catalog_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'plugin_churn', certname, run_id, started_at,
    multiIf(NOT across_runs, 'within the run', within_run, 'within the run and across runs', 'across runs'), [''], earlier_run_id, churn_seconds
FROM plugin_churn(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'flapping', certname, run_id, started_at, arrayStringConcat(environments, ' → '),
    [arrayStringConcat(arraySort(arrayDistinct(environments)), ', ')], '', NULL
FROM flapping_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')});
