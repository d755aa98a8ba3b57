-- What is known of some nodes beside their recent runs. A new node has been settled since 1970, and so has one that an older release summed up without spells.
WITH
    {{list .}} AS judged_nodes,
    mapFilter((day, count) -> day >= (SELECT toDate(min(started_second)) FROM stored_runs), runs_by_day) AS stored_days
SELECT
    certname, summed_at, first_run_at, live, runs, toDateTime(if(empty(spells), toDate(0), settled_before), 'UTC') AS settled, spells,
    CAST(mapKeys(stored_days) AS Array(UInt16)) AS days, mapValues(stored_days) AS day_counts, bouts,
    labelled.labels AS labels, toBool(runs > 0 AND labels != known.labels) AS relabelled, beat_sent_at, beat_received_at
FROM (SELECT arrayJoin(judged_nodes) AS certname) AS asked
LEFT JOIN (
    SELECT certname, summed_at, first_run_at, settled_before, live, runs, runs_by_day, labels, bouts, spells
    FROM stored_nodes FINAL PREWHERE certname IN judged_nodes) AS known USING (certname)
LEFT JOIN (SELECT certname, labels FROM node_labels WHERE certname IN judged_nodes) AS labelled USING (certname)
LEFT JOIN (
    SELECT certname, sent_at AS beat_sent_at, received_at AS beat_received_at
    FROM stored_heartbeats FINAL WHERE certname IN judged_nodes) AS beat USING (certname)
