-- A row for each run with an error that hits one group of nodes.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | error | String | The error, without the parts that are known to vary
-- | label | String | The label that marks the group
-- | value | String | Its value, or several with ` or ` between them
-- | failing_with_label | UInt64 | Failing nodes in the group
-- | failing_nodes | UInt64 | All failing nodes
-- | healthy_with_label | Int64 | Healthy nodes in the group
-- | healthy_nodes | Int64 | All healthy nodes

{{define "kind"}}cohort_failure{{end}}
{{define "scope"}}fleet{{end}}
{{define "detail" -}}
format('{} = {} on {} of {} failing nodes and {} of {} healthy ones: {}',
    label, value, failing_with_label, failing_nodes, healthy_with_label, healthy_nodes, error)
{{- end}}
{{define "message"}}error{{end}}
{{define "reach_days"}}1{{end}}

-- A run is judged by the nodes that have labels and ran on its UTC day, the day before or the day after.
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
    -- Likewise, every node has the error 0. An error goes by its problem's key, since its text can vary.
    node_days AS
    (
        SELECT
            toString(certname) AS certname, arrayJoin([date - 1, date, date + 1]) AS day,
            arrayPushBack(groupUniqArrayArray(day_errors), 0) AS node_errors
        FROM (
            SELECT certname, toDate(started_second) AS date, groupUniqArrayArray(error_keys) AS day_errors
            FROM stored_runs WHERE nearby AND NOT {{template "is_preview"}} GROUP BY certname, date)
        GROUP BY certname, day
    ),
    counted AS
    (
        SELECT
            day, error_key, pair, count() AS failing_with_label,
            max(if(pair.1 = '', failing_with_label, 0)) OVER (PARTITION BY day, error_key) AS failing_nodes,
            max(if(error_key = 0, failing_with_label, 0)) OVER (PARTITION BY day, pair) AS with_label,
            max(if(error_key = 0 AND pair.1 = '', failing_with_label, 0)) OVER (PARTITION BY day) AS all_nodes
        FROM node_days
        JOIN labelled USING (certname)
        ARRAY JOIN node_errors AS error_key
        ARRAY JOIN pairs AS pair
        GROUP BY day, error_key, pair
    ),
    -- A group is one value of a label, or all of its values of which half the nodes fail.
    grouped AS
    (
        SELECT
            day, error_key, pair.1 AS label, arraySort(groupArray(pair.2)) AS values,
            sum(c.failing_with_label) AS failing_with_label, sum(c.with_label) AS with_label, any(c.failing_nodes) AS failing_nodes, any(c.all_nodes) AS all_nodes
        FROM counted AS c
        ARRAY JOIN if(c.failing_with_label >= 2 AND 2 * c.failing_with_label >= c.with_label, [pair.2, ''], [pair.2]) AS member
        WHERE error_key != 0 AND label != ''
        GROUP BY day, error_key, label, member
    ),
    spans AS
    (
        SELECT day, error_key, min(toStartOfMinute(started_second)) AS first_minute, max(started_second) AS last_second
        FROM stored_runs
        ARRAY JOIN error_keys AS error_key
        ARRAY JOIN arrayMap(apart -> toDate(started_second) + apart, [-1, 0, 1]) AS day
        WHERE nearby AND NOT {{template "is_preview"}}
        GROUP BY day, error_key
    ),
    (
        SELECT groupArray((minute, runs)) FROM (
            SELECT toStartOfMinute(started_second) AS minute, count() AS runs FROM stored_runs WHERE nearby AND empty(errors) GROUP BY minute)
    ) AS good_minutes,
    cohorts AS
    (
        SELECT
            day, error_key, label, values, failing_with_label, failing_nodes,
            with_label - failing_with_label AS healthy_with_label, all_nodes - failing_nodes AS healthy_nodes,
            failing_with_label / failing_nodes - healthy_with_label / healthy_nodes AS separation
        FROM grouped
        WHERE failing_with_label >= 2 AND healthy_nodes > 0 AND separation >= 0.5
          AND failing_with_label >= 0.8 * failing_nodes
          -- The nodes without the label are spared.
          AND 5 * (failing_nodes - failing_with_label) / (all_nodes - with_label) <= failing_with_label / with_label
          -- Half of the group fails, or chance would hardly put all these failures in it.
          AND (2 * failing_with_label >= with_label OR pow(with_label / all_nodes, failing_with_label) < 0.001)
        ORDER BY separation DESC, length(values), indexOf(['os.family', 'os.name'], label) DESC, label = 'os.release.full', label, values
        LIMIT 1 BY day, error_key
    ),
    -- Others ran well while the error lasted. Otherwise it may have been an outage, in which only this group happened to run.
    witnessed AS
    (
        SELECT * FROM cohorts JOIN spans USING (day, error_key)
        WHERE 2 * arraySum(good -> if(good.1 BETWEEN first_minute AND last_second, good.2, 0), good_minutes) >= least(healthy_nodes, toInt64(failing_nodes))
    )
SELECT
    run_id, certname, started_at, error, label, arrayStringConcat(values, ' or ') AS value,
    failing_with_label, failing_nodes, healthy_with_label, healthy_nodes
FROM (
    SELECT run_id, toString(certname) AS certname, started_at, toDate(started_second) AS day, error, error_key
    FROM stored_runs FINAL
    ARRAY JOIN errors AS error, error_keys AS error_key
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND NOT {{template "is_preview"}}) AS failures
JOIN witnessed USING (day, error_key)
JOIN labelled USING (certname)
WHERE arrayExists(pair -> pair.1 = label AND has(values, pair.2), pairs)
ORDER BY separation DESC, error
LIMIT 1 BY run_id, certname
