{{- /* What the tables of runs and of compiles have in common. */}}
{{- define "warning_columns" -}}
    `warning.id` AS id, `warning.kind` AS kind, `warning.message` AS message, `warning.manifest` AS manifest, `warning.reason` AS warning_reason,
    `warning.once` AS only_once, arrayMap(line -> `log.message`[line], `warning.log_line`) AS text, arrayEnumerateUniq(`warning.id`) AS nth
{{- end}}

{{- /* The rows of the warnings view, from those of warning_lines that meet a condition. */}}
{{- define "warnings_where" -}}
WITH min(wording) AS first_message, groupArrayIntersect(splitByChar(' ', wording)) AS shared
SELECT
    warning_id, {{template "common_message"}} AS message, any(w.kind) AS kind, arraySort(groupUniqArrayArray(w.logged_by)) AS logged_by,
    uniqExactIfMerge(w.nodes) AS nodes, sum(w.runs) AS runs, min(w.first_seen) AS first_seen, max(w.last_seen) AS last_seen,
    toBool(max(w.once)) AS once_per_worker, arraySlice(arraySort(groupUniqArrayArray(w.manifests)), 1, 100) AS manifests,
    arraySort(groupUniqArrayArray(w.compilers)) AS compilers, any(w.reason) AS reason, transform(reason, {{remediesOfWarnings}}, '') AS remedy
FROM (
    SELECT
        warning_id, message AS wording, any(l.kind) AS kind, any(l.reason) AS reason, groupUniqArray(l.logged_by) AS logged_by,
        uniqExactIfState(cityHash64(certname), certname != '') AS nodes, countIf(first_of_run AND certname != '') AS runs,
        min(time) AS first_seen, max(time) AS last_seen, max(once_per_worker) AS once,
        groupUniqArrayIf(manifest, manifest != '') AS manifests, groupUniqArrayIf(compiler, l.logged_by = 'server' AND compiler != '') AS compilers
    FROM warning_lines AS l
    WHERE {{.}}
    GROUP BY warning_id, wording) AS w
GROUP BY warning_id
{{- end}}
