{{- /* The innermost class of a containment path. Stages, defined types and resources have brackets. */}}
{{- define "class_of"}}arrayLast(container -> position(container, '[') = 0, {{.}}){{end}}

{{- /* For a row of stored_runs. A refresh only follows from another change. */}}
{{- define "has_intended_change" -}}
arrayExists((kind, undid_drift, what) -> kind = 'resource_changed' AND NOT undid_drift AND what != '', `event.type`, `event.corrective`, `event.property`)
{{- end}}

{{- /* What is counted of some rows of run_changes. */}}
{{- define "change_counts" -}}
uniqExact(cityHash64(certname)) AS nodes, uniqExact(cityHash64(certname, started_second, transaction_hash)) AS runs, min(started_at) AS first_seen, max(started_at) AS last_seen
{{- end}}

{{- /* For a row of stored_runs: a resource still lacks a refresh after it, and the site has not accepted that. The argument is a time from which to look. */}}
{{- define "lacks_refresh" -}}
(certname, started_second, transaction_hash) IN (
    SELECT certname, started_second, transaction_hash
    FROM (SELECT * EXCEPT (environment) FROM run_problems WHERE kind = 'missed_refresh' AND started_second >= {{.}}) AS p
    JOIN (SELECT certname, environment, labels FROM stored_nodes FINAL) AS n USING (certname)
    WHERE empty({{template "accepted_reason" ""}}))
{{- end}}
