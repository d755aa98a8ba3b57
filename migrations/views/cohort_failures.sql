-- A row for each run with an error that hits one group of nodes.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | error | String | The error, without its variable parts
-- | label | String | The label that marks the group
-- | value | String | Its value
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
LIMIT 1 BY run_id, certname
