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

CREATE OR REPLACE VIEW first_run_failures AS
WITH
    '(?:Could not find data item |did not find a value for (?:the name |any of the names ))(\\[[^\\]]*\\]|\\S+)' AS missing_key,
    arrayFirst(e -> match(e, missing_key), errors) AS error,
    history AS
    (
        SELECT
            certname,
            min((started_at, run_id, error, first_sync)) AS first,
            minIf((started_at, run_id), catalog_source = 'server') AS working
        FROM runs
        WHERE catalog_source != 'local' AND certname IN (
            SELECT certname FROM stored_runs
            WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
              AND catalog_source = 'none' AND error != '')
        GROUP BY certname
    )
SELECT
    first.2 AS run_id, certname, first.1 AS started_at,
    replaceRegexpAll(extract(first.3, missing_key), '[\\[\\]\']', '') AS hiera_key, working.2 AS working_run_id
FROM history
WHERE first.3 != '' AND working.1 > first.1
  AND started_at >= {since:DateTime('UTC')} AND started_at < {until:DateTime('UTC')}
  -- In the first hour of collection every node looks new.
  AND (first.4 OR started_at > (SELECT min(started_second) FROM stored_runs) + INTERVAL 1 HOUR);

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
    history AS
    (
        SELECT
            run_id, toString(certname) AS certname, started_at, started_second,
            groupArray((started_second, run_id, arrayFilter((subject, type) -> type = 'resource_changed', `event.subject`, `event.type`))) OVER (
                PARTITION BY certname, catalog_source = 'local' ORDER BY started_at, transaction_hash
                ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS series
        FROM stored_runs AS s FINAL
        WHERE applied AND s.certname IN (
            SELECT certname FROM stored_runs WHERE applied
            GROUP BY certname
            HAVING position(arrayStringConcat(arrayMap(r -> r.2, arraySort(groupUniqArray(
                (started_at, if(status = 'unchanged', if(catalog_source = 'local', '', '-'), 'c')))))), 'cccc') > 0)
    )
SELECT
    run_id, certname, started_at,
    arraySort(arrayIntersect(series[1].3, series[2].3, series[3].3, series[4].3)) AS resources, series[1].2 AS earlier_run_id
FROM history
WHERE started_second >= {since:DateTime('UTC')} AND series[1].1 >= started_second - INTERVAL 7 DAY AND notEmpty(resources);

-- An environment's fresh catalogs fall into streaks of one commit. A streak puts its
-- commit in charge if the commit is new, or if it is a rollback. A run is stale half
-- an hour after its own commit lost that place.
CREATE OR REPLACE VIEW stale_code_runs AS
WITH
    toInt64(started_second) BETWEEN toInt64({since:DateTime('UTC')}) - 7 * 86400 AND toInt64({until:DateTime('UTC')}) + 86400
        AND catalog_source = 'server' AND code_commit != '' AS fresh,
    catalogs AS
    (
        SELECT
            environment, code_commit, started_second, run_id,
            code_commit != lagInFrame(code_commit, 1, '') OVER in_environment AS begins_streak,
            -- Its compiler, or else its node, was on another commit before.
            code_commit != lagInFrame(code_commit, 1, code_commit) OVER (
                PARTITION BY environment, if(compiler = '', certname, compiler) ORDER BY started_second, run_id
                ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS moved
        FROM (SELECT toString(environment) AS environment, toString(code_commit) AS code_commit, compiler, certname, started_second, run_id FROM runs AS r WHERE fresh AND r.environment IN (
            SELECT environment FROM stored_runs WHERE fresh GROUP BY environment HAVING min(code_commit) != max(code_commit)))
        WINDOW in_environment AS (PARTITION BY environment ORDER BY started_second, run_id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)
    ),
    streaks AS
    (
        SELECT
            environment, any(code_commit) AS commit, min(started_second) AS began, min(run_id) AS first_run_id, max(moved) AS any_moved,
            min(began) OVER (PARTITION BY environment) AS history_began,
            streak = min(streak) OVER (PARTITION BY environment, commit) AS is_new,
            -- Compilers that disagree take turns. In a rollback the older commit has the field to itself.
            any_moved AND (max(started_second) - began >= 20 * 60 OR streak = max(streak) OVER (PARTITION BY environment)) AS is_rollback
        FROM (SELECT *, sum(begins_streak) OVER (PARTITION BY environment ORDER BY started_second, run_id ROWS UNBOUNDED PRECEDING) AS streak FROM catalogs)
        GROUP BY environment, streak
    ),
    takeovers AS
    (
        -- Of two commits that were both there from the start, neither is known to be the newer.
        SELECT
            environment, commit, began, first_run_id,
            if(any_moved OR began - history_began >= 30 * 60, began, history_began) AS took_over
        FROM streaks
        WHERE is_new OR is_rollback
    ),
    reigns AS
    (
        SELECT environment, reign.2 AS code_commit, reign.1 AS reign_began,
            arrayFirst(t -> t.1 > reign.1 AND t.2 != reign.2, all) AS displacement
        FROM (SELECT environment, arraySort(groupArray((took_over, commit, first_run_id))) AS all FROM takeovers GROUP BY environment)
        ARRAY JOIN all AS reign
    )
SELECT
    run_id, certname, started_at, environment, compiler, code_commit,
    displacement.2 AS displaced_by, displacement.1 AS displaced_at, displacement.3 AS displacing_run_id
FROM (
    SELECT run_id, certname, started_at, started_second, toString(environment) AS environment, toString(compiler) AS compiler, toString(code_commit) AS code_commit
    FROM runs
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND catalog_source = 'server') AS r
ASOF JOIN reigns ON r.environment = reigns.environment AND r.code_commit = reigns.code_commit AND r.started_second >= reigns.reign_began
WHERE displaced_by != '' AND started_second >= displaced_at + INTERVAL 30 MINUTE;

CREATE OR REPLACE VIEW stale_catalog_runs AS
WITH
    history AS
    (
        SELECT
            run_id, certname, started_at, started_second, status, catalog_source,
            has(fallbacks, 'cached_catalog') AS on_failure,
            maxIf((started_at, run_id), catalog_source = 'server') OVER earlier AS last_fresh,
            min(started_at) OVER earlier AS first_stored,
            lagInFrame(catalog_source IN ('cache', 'none')) OVER (node ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS last_had_none
        FROM runs
        WHERE started_second < {until:DateTime('UTC')} AND catalog_source != 'local' AND certname IN (
            SELECT certname FROM stored_runs
            WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND catalog_source = 'cache')
        WINDOW node AS (PARTITION BY certname ORDER BY started_at, transaction_hash), earlier AS (node ROWS UNBOUNDED PRECEDING)
    )
SELECT
    run_id, certname, started_at, if(last_fresh.2 = '', NULL, last_fresh.1) AS last_fresh_catalog_at, last_fresh.2 AS last_fresh_run_id
FROM history
WHERE started_second >= {since:DateTime('UTC')} AND catalog_source = 'cache' AND status != 'failed'
  -- One miss is only a fallback, and a cached catalog that was asked for may be meant for a while.
  AND (on_failure AND last_had_none OR greatest(last_fresh.1, first_stored) <= started_at - toIntervalHour(if(on_failure, 1, 24)));
