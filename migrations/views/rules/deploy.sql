{{- /* The seconds that a deploy may take to reach every compiler and its workers. */}}
{{- define "deploy_grace"}}1800{{end}}

{{- /* deploy_history as a constant, oldest first: environment, commit, first seen, displaced (or the end of time), next commit, appeared. */}}
{{- define "all_deploys" -}}
assumeNotNull((
    SELECT arraySort(d -> d.3, groupArray((environment, code_commit, toInt64(first_seen), ifNull(toInt64(displaced_at), 4102444800), next_commit, toInt64(appeared_at))))
    FROM (SELECT *, leadInFrame(code_commit) OVER (PARTITION BY environment ORDER BY first_seen ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next_commit FROM deploy_history)))
{{- end}}

{{- /* For a run without a fresh catalog: the code or its data is to blame, and not the server or the way to it. */}}
{{- define "is_error_of_code" -}}
(reason IN {{reasonsOfCode}} OR reason IN ('', 'unknown') AND cause IN ('compile', 'hiera_key', 'template', 'other'))
{{- end}}

{{- /* The certnames that an environment's deploys are for. One run elsewhere, as on a branch, does not yet take a node out. */}}
{{- define "nodes_served_in" -}}
SELECT certname FROM stored_nodes FINAL WHERE NOT masterless AND (environment = {{.}} OR moved_from = {{.}} AND moved_at >= last_fresh_catalog_at - INTERVAL 1 SECOND)
{{- end}}
