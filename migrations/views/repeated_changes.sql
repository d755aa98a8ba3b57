-- A row for each run that changed what the three before it did.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | resources | Array(String) | Those that never settle
-- | earlier_run_id | String | The first of the four runs

-- Runs that applied nothing, and no-op runs, neither count nor break a series.
{{define "applied"}}catalog_source IN ('server', 'cache', 'local') AND NOT ifNull(noop, false){{end}}
{{define "changed"}}(status != 'unchanged' AND ifNull(resources_changed, 1) > 0){{end}}

{{define "kind"}}changes_every_run{{end}}
{{define "detail" -}}
concat(arrayStringConcat(arraySlice(resources, 1, 5), ', '), if(length(resources) > 5, format(' and {} more', length(resources) - 5), ''))
{{- end}}
{{define "subjects"}}arraySlice(resources, 1, 20){{end}}
{{define "other_run_id"}}earlier_run_id{{end}}
{{define "suspect" -}}
max({{template "recent"}} AND {{template "changed"}})
-- Four runs in a row changed something. A number holds a run's start, and in its last bit whether it did.
AND hasSubstr(arrayMap(run -> run % 2, arrayCompact(arraySort(groupArrayIf(
    toUnixTimestamp64Milli(started_at) * 2 + {{template "changed"}},
    {{template "applied"}} AND ({{template "changed"}} OR catalog_source != 'local'))))), [1, 1, 1, 1])
{{- end}}

WITH
    history AS
    (
        SELECT
            {{template "run_id"}}, certname, started_at, started_second,
            groupArray((started_second, run_id, arrayFilter((subject, type) -> type = 'resource_changed', `event.subject`, `event.type`))) OVER (
                PARTITION BY certname, catalog_source = 'local' ORDER BY started_at, transaction_hash
                ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS series
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY AND started_second < {until:DateTime('UTC')}
          AND {{template "applied"}} AND {{template "suspects" .}}
    )
SELECT
    run_id, CAST(certname AS String) AS certname, started_at,
    arraySort(arrayIntersect(series[1].3, series[2].3, series[3].3, series[4].3)) AS resources, series[1].2 AS earlier_run_id
FROM history
WHERE started_second >= {since:DateTime('UTC')} AND series[1].1 >= started_second - INTERVAL 7 DAY AND notEmpty(resources)
