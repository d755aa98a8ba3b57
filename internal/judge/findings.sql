-- What the views of some kinds find now, each finding with its run.
SELECT
    r.certname AS certname, started_second, transaction_hash, r.started_at AS started_at, ended_at, received_at, environment, puppet_version,
    {{template "blamed" "compiler"}}, {{template "blamed" "code_commit"}},
    kind, if(several, about, '') AS subject, about, detail, seconds, other_run_id, across_runs,
    toBool(has(findings, kind)) AS alone, true AS compared, true AS holds, catalog_source, synced_environments, plugins_restored
FROM (
    SELECT
        run_id, certname, started_second, transaction_hash, started_at, ended_at, received_at, environment, puppet_version,
        compiler, code_commit, catalog_source, findings, synced_environments, plugins_restored
    FROM runs
    WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')} {{with .Nodes}}AND certname IN {{list .}}{{end}}) AS r
JOIN (
    {{- range $i, $d := .Kinds}}
    {{if $i}}UNION ALL{{end}}
    SELECT
        '{{.Kind}}' AS kind, certname, started_at, run_id, {{.Detail}} AS detail, arrayJoin({{.Subjects}}) AS about, {{.Several}} AS several,
        {{.OtherRunID}} AS other_run_id, CAST({{.ChurnSeconds}} AS Nullable(Float64)) AS seconds, toBool({{.AcrossRuns}}) AS across_runs
    FROM {{if $.Nodes}}(WITH {{list (index $.NodesOf .Kind)}} AS judged_nodes SELECT * FROM ({{forJudge .View}})){{else}}{{.View}}(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')}){{end}}
    {{- end}}) AS f
ON r.certname = f.certname AND r.started_at = f.started_at
WHERE r.run_id = f.run_id

{{- /* A cached catalog names the last code that worked, which is not to blame. */}}
{{- define "blamed"}}if(catalog_source = 'cache', '', r.{{.}}) AS {{.}}{{end}}
