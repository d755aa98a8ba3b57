{{- /* For a row of stored_runs. preview_runs.sql decides it, and the judge keeps the answer. */}}
{{- define "is_preview" -}}
(ifNull(noop, false) AND (certname, started_second, transaction_hash) IN (
    SELECT certname, started_second, transaction_hash FROM stored_previews FINAL WHERE holds))
{{- end}}
