{{- /* A run that started well after it arrived comes from a node whose clock is ahead. */}}
{{- define "clock_ahead"}}started_second > received_at + {{clockTolerance}}{{end}}

{{- /* When a run counts as having started. A run from the future must not keep its findings active until then. */}}
{{- define "dated_at"}}if({{template "clock_ahead"}}, toDateTime64(received_at, 3, 'UTC'), started_at){{end}}

{{- /* A run cannot have ended after it arrived. */}}
{{- define "ended_at" -}}
toDateTime(least(toFloat64(started_second) + greatest(ifNull(duration_seconds, 0), 0), toFloat64(received_at)), 'UTC')
{{- end}}
