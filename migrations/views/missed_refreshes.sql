-- A row for each run that leaves a resource without a refresh that it was due, in that run or in the week before.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | resources | Array(String) | Those that still lack it
-- | missed_run_id | String | The first of the runs in which their refresh failed or was skipped

{{define "kind"}}missed_refresh{{end}}
{{define "detail"}}arrayStringConcat(arraySlice(resources, 1, 5), ', '){{end}}
{{define "subjects"}}arraySlice(resources, 1, 20){{end}}
{{define "other_run_id"}}if(missed_run_id = run_id, '', missed_run_id){{end}}
{{define "suspect"}}max(status != 'unchanged' AND has(`event.type`, 'refresh_missed')){{end}}

WITH
    history AS
    (
        SELECT
            {{template "run_id"}}, certname, started_at, started_second,
            arrayFilter((subject, type) -> type = 'refresh_missed', `event.subject`, `event.type`) AS missed,
            -- A start is as good as a restart, and a service that is stopped runs nothing old.
            arrayConcat(
                arrayFilter((source, message) -> startsWith(message, 'Triggered \'refresh\''), `log.source`, `log.message`),
                arrayFilter((subject, type, property) -> type = 'resource_changed' AND property IN ('', 'ensure', 'returns'),
                    `event.subject`, `event.type`, `event.property`)) AS refreshed,
            groupArrayLastIf(100)((started_at, run_id, missed), notEmpty(missed)) OVER so_far AS misses,
            maxMap(mapFromArrays(refreshed, arrayWithConstant(length(refreshed), started_at))) OVER so_far AS last_refreshed
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY AND started_second < {until:DateTime('UTC')}
          AND {{template "suspects" .}} AND NOT {{template "is_preview"}}
        WINDOW so_far AS (PARTITION BY certname ORDER BY started_at, transaction_hash ROWS UNBOUNDED PRECEDING)
    )
SELECT run_id, CAST(certname AS String) AS certname, started_at, arraySort(groupUniqArray(resource)) AS resources, min(miss.2) AS missed_run_id
FROM history
ARRAY JOIN misses AS miss
ARRAY JOIN miss.3 AS resource
WHERE started_second >= {since:DateTime('UTC')} AND miss.1 >= started_second - INTERVAL 7 DAY
  AND NOT mapExists((name, at) -> (name = resource OR endsWith(name, '/' || resource)) AND at > miss.1, last_refreshed)
GROUP BY run_id, certname, started_at
