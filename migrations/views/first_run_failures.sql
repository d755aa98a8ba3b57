-- A row for each first run that failed on a Hiera key, where a later one worked.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | hiera_key | String | The key that had no value
-- | working_run_id | String | The first run that got a catalog

{{define "kind"}}first_run_failure{{end}}
{{define "detail"}}format('no value for the Hiera key {}; a fact in the hierarchy was probably missing at boot', hiera_key){{end}}
{{define "other_run_id"}}working_run_id{{end}}
{{define "reach_days"}}7{{end}}
{{define "suspect" -}}
max(catalog_source = 'none') AND minIf(started_second, catalog_source = 'none') <= minIf(started_second, catalog_source = 'server')
{{- end}}
{{define "fleet_facts"}}SELECT min(started_second) AS time FROM stored_runs HAVING count() > 0{{end}}

WITH
    arrayFirst((subject, type) -> type = 'catalog_error', `event.subject`, `event.type`) AS missing_key,
    history AS
    (
        SELECT
            toString(certname) AS certname, min(started_at) AS appeared,
            -- The log of a first sync that brings only external facts looks like any that adds some.
            minOrNullIf(started_at, first_sync OR plugins_added > 0 AND plugins_removed + plugins_overwritten = 0) AS synced,
            -- Earlier runs do not count if they got no catalog for another reason.
            minIf((started_at, run_id, missing_key), catalog_source != 'none' OR missing_key != '') AS first,
            minIf((started_at, run_id), catalog_source = 'server') AS working
        FROM stored_runs AS s FINAL
        WHERE catalog_source != 'local' AND NOT {{template "is_preview"}} AND s.certname IN (
            SELECT certname FROM stored_runs
            PREWHERE catalog_source = 'none'
            WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND missing_key != '' {{template "and_judged" .}})
        GROUP BY certname
    )
SELECT first.2 AS run_id, certname, first.1 AS started_at, first.3 AS hiera_key, working.2 AS working_run_id
FROM history
WHERE hiera_key != '' AND working.1 > first.1 AND working.1 <= first.1 + INTERVAL 7 DAY
  AND started_at >= {since:DateTime('UTC')} AND started_at < {until:DateTime('UTC')}
  -- In the first hour of collection every node looks new.
  AND (ifNull(synced <= started_at, false) OR appeared > (SELECT min(started_second) FROM stored_runs) + INTERVAL 1 HOUR)
