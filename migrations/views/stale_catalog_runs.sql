-- A row for each green run on an old catalog.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | last_fresh_catalog_at | Nullable(DateTime64(3)) | When the node last got a fresh one
-- | last_fresh_run_id | String | The run that did

{{define "kind"}}stale_catalog{{end}}
{{define "detail" -}}
if(last_fresh_run_id = '', 'no fresh catalog in any stored run',
    format('no fresh catalog since {} UTC', toString(toDateTime(assumeNotNull(last_fresh_catalog_at), 'UTC'))))
{{- end}}
{{define "other_run_id"}}last_fresh_run_id{{end}}
{{define "suspect"}}max({{template "recent"}} AND catalog_source = 'cache'){{end}}

WITH
    -- All the runs before the range count as one.
    history AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash, catalog_source = 'cache' AND status != 'failed' AS green_on_cache,
            has(fallbacks, 'cached_catalog') AS on_failure, catalog_source IN ('cache', 'none') AS had_none, started_at AS first_at,
            if(catalog_source = 'server', toUnixTimestamp64Milli(started_at), 0) AS fresh_at, transaction_hash AS fresh_hash
        FROM stored_runs FINAL
        PREWHERE {{template "suspects" .}} AND started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
        WHERE catalog_source != 'local' AND NOT {{template "is_preview"}}
        UNION ALL
        SELECT
            certname, max(started_at), max(started_second), 0, false, false, argMax(catalog_source IN ('cache', 'none'), started_at), min(started_at),
            maxIf(toUnixTimestamp64Milli(started_at), catalog_source = 'server'), argMaxIf(transaction_hash, started_at, catalog_source = 'server')
        FROM stored_runs FINAL
        PREWHERE {{template "suspects" .}} AND started_second < {since:DateTime('UTC')}
        WHERE catalog_source != 'local' AND NOT {{template "is_preview"}}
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
    {{template "run_id"}},
    toString(certname) AS certname, started_at, nullIf(last_fresh, toDateTime64(0, 3, 'UTC')) AS last_fresh_catalog_at,
    if(last_fresh_catalog_at IS NULL, '',
        {{runID "last_fresh" "last_fresh_hash" "certname"}}) AS last_fresh_run_id
FROM judged
WHERE green_on_cache
  -- One miss is only a fallback, and a cached catalog that was asked for may be meant for a while.
  AND (on_failure AND last_had_none OR greatest(last_fresh, first_stored) <= started_at - toIntervalHour(if(on_failure, 1, 24)))
