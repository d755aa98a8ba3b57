-- A row for each run whose catalog shrank to a fraction.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | resources_total | UInt32 | Its resources
-- | resources_before | UInt32 | How many there used to be
-- | earlier_run_id | String | A run that had those

-- The agent adds 7 resources of its own to any catalog.
{{define "collapsed"}}4 * (total - 7) <= usual - 7 AND usual - total >= 20{{end}}
{{define "counted"}}catalog_source IN ('server', 'local') AND resources_total > 0{{end}}

{{define "kind"}}resource_collapse{{end}}
{{define "detail"}}format('{} resources, down from {}', resources_total, resources_before){{end}}
{{define "other_run_id"}}earlier_run_id{{end}}
{{define "suspect" -}}
arrayExists((total, usual) -> ifNull({{template "collapsed"}}, false),
    [minIf(resources_total, {{template "counted"}} AND {{template "recent"}})], [maxIf(resources_total, {{template "counted"}})])
{{- end}}

WITH
    before.1 AS usual,
    sized AS
    (
        SELECT
            {{template "run_id"}}, certname, started_at, started_second, catalog_source, assumeNotNull(resources_total) AS total,
            -- A size counts once two runs in a row have had it, so that one test run sets no standard.
            least(total, lagInFrame(total, 1, total) OVER (
                PARTITION BY certname, catalog_source ORDER BY started_at ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)) AS repeated_total
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 8 DAY AND started_second < {until:DateTime('UTC')}
          AND {{template "counted"}} AND {{template "suspects" .}} AND NOT {{template "is_preview"}}
    ),
    judged AS
    (
        SELECT *, max((repeated_total, run_id)) OVER (
            PARTITION BY certname, catalog_source ORDER BY toUInt32(started_second) RANGE BETWEEN 604800 PRECEDING AND CURRENT ROW) AS before
        FROM sized
    )
SELECT run_id, CAST(certname AS String) AS certname, started_at, total AS resources_total, usual AS resources_before, before.2 AS earlier_run_id
FROM judged
WHERE started_second >= {since:DateTime('UTC')} AND {{template "collapsed"}}
