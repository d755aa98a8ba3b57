-- A row for each run that flapped.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | within_run | Bool | A restart took it back to an environment just left
-- | across_runs | Bool | It moved a node that keeps returning
-- | environments | Array(String) | Those that the run or the node went through, in order

{{define "kind"}}flapping{{end}}
{{define "detail"}}arrayStringConcat(environments, ' → '){{end}}
{{define "message"}}arrayStringConcat(arraySort(arrayDistinct(environments)), ', '){{end}}
{{define "judged_with"}}plugin_churn{{end}}
{{define "suspect" -}}
max({{template "recent"}} AND length(synced_environments) > 1)
OR uniqExactIf(environment, catalog_source = 'server' AND started_second >= {since:DateTime('UTC')} - INTERVAL 1 DAY) > 1
{{- end}}

WITH
    history AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash, synced_environments, has(findings, 'flapping') AS flapped_alone,
            {{template "is_preview"}} AS preview, catalog_source = 'server' AND environment != '' AND NOT preview AS fresh,
            anyLastIf((started_second, synced_environments[-1]), notEmpty(synced_environments))
                OVER (node ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS last_sync,
            groupArrayIf((started_second, environment), fresh)
                OVER (node ROWS BETWEEN 11 PRECEDING AND CURRENT ROW) AS catalogs
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 7 DAY AND started_second < {until:DateTime('UTC')}
          AND {{template "suspects" .}} AND catalog_source != 'local'
        WINDOW node AS (PARTITION BY certname ORDER BY started_at, transaction_hash)
    ),
    judged AS
    (
        SELECT
            certname, started_at, started_second, transaction_hash,
            arrayCompact(if(last_sync.1 >= started_second - INTERVAL 7 DAY,
                arrayPushFront(synced_environments, last_sync.2), synced_environments)) AS run_path,
            -- What a run shows alone is decided by its diagnosis. This adds a return to where the sync before it ended.
            flapped_alone OR has(arrayPopFront(run_path), run_path[1]) AS within_run,

            arrayMap(c -> c.2, arrayFilter(c -> c.1 >= started_second - INTERVAL 1 DAY, catalogs)) AS recent,
            arrayCompact(recent) AS day_path,
            arrayDistinct(arrayFilter((name, visit) -> visit > 1, day_path, arrayEnumerateUniq(day_path))) AS returned_to,
            -- Only the run that moves is marked, so that the finding clears once the node stays put.
            fresh AND recent[-1] != recent[-2] AND has(returned_to, recent[-1]) AND length(returned_to) >= 2 AS across_runs
        FROM history
        -- A preview does leave its plugins behind, so it has stayed until here.
        WHERE started_second >= {since:DateTime('UTC')} AND NOT preview
    )
SELECT
    {{template "run_id"}},
    CAST(certname AS String) AS certname, started_at, toBool(within_run) AS within_run, toBool(across_runs) AS across_runs,
    if(across_runs, day_path, run_path) AS environments
FROM judged AS j
WHERE j.within_run OR j.across_runs
