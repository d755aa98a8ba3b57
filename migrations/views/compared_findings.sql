-- A row for each finding that takes several runs to see, from the views of this chapter.
--
-- Group: detections
-- | kind | String | The kind of finding
-- | certname | String | The node
-- | run_id | String | The run
-- | started_at | DateTime64(3) | When the run started
-- | detail | String | Its figures in words
-- | subjects | Array(String) | What it is about, such as resources or an error
-- | other_run_id | String | The run that this one was held against, if any
-- | churn_seconds | Nullable(Float64) | The time lost, for `plugin_churn`

{{range $i, $found := .Detections}}
{{- if $i}}
UNION ALL
{{end -}}
SELECT
    '{{.Kind}}' AS kind, certname, run_id, started_at, {{.Detail}} AS detail, {{.Subjects}} AS subjects,
    {{.OtherRunID}} AS other_run_id, CAST({{.ChurnSeconds}} AS Nullable(Float64)) AS churn_seconds
FROM {{.View}}(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
{{- end}}
