-- A row for each run whose fresh catalog came from replaced code.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | environment | String | The catalog's environment
-- | compiler | String | The server that compiled it
-- | code_commit | String | The commit that it served
-- | displaced_by | String | The commit that it should have
-- | displaced_at | DateTime | Since when
-- | displacing_run_id | String | The first run to get that one

{{define "kind"}}stale_code{{end}}
{{define "scope"}}fleet{{end}}
{{define "detail" -}}
format('{} served commit {} of {}, which {} displaced at {} UTC',
    if(compiler = '', 'an unnamed compiler', compiler), code_commit, environment, displaced_by, toString(displaced_at))
{{- end}}
{{define "message"}}if(compiler = '', environment, format('{} on {}', environment, compiler)){{end}}
{{define "other_run_id"}}displacing_run_id{{end}}
{{define "fleet_facts"}}SELECT took_over_at AS time, environment, code_commit, first_run_id FROM code_takeovers{{end}}

-- A run is stale once its own commit has been displaced for longer than a deploy may take.
WITH
    reigns AS
    (
        SELECT environment, reign.2 AS code_commit, reign.1 AS reign_began,
            arrayFirst(t -> t.1 > reign.1 AND t.2 != reign.2, all) AS displacement
        FROM (SELECT environment, arraySort(groupArray((took_over_at, code_commit, first_run_id))) AS all FROM code_takeovers GROUP BY environment)
        ARRAY JOIN all AS reign
    )
SELECT
    {{template "run_id"}},
    CAST(r.certname AS String) AS certname, started_at, environment, compiler, code_commit,
    displacement.2 AS displaced_by, displacement.1 AS displaced_at, displacement.3 AS displacing_run_id
FROM (
    SELECT
        certname, started_at, started_second, transaction_hash,
        toString(environment) AS environment, toString(compiler) AS compiler, toString(code_commit) AS code_commit
    FROM stored_runs AS own FINAL
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} AND catalog_source = 'server' AND own.code_commit != ''
      AND NOT {{template "is_preview"}}) AS r
ASOF JOIN reigns ON r.environment = reigns.environment AND r.code_commit = reigns.code_commit AND r.started_second >= reigns.reign_began
WHERE displaced_by != '' AND started_second >= displaced_at + {{template "deploy_grace"}}
