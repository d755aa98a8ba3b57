{{- /* A run that started well after it arrived comes from a node whose clock is ahead. */}}
{{- define "clock_ahead"}}started_second > received_at + {{clockTolerance}}{{end}}

{{- /* When a run counts as having started. A run from the future must not keep its findings active until then. */}}
{{- define "dated_at"}}if({{template "clock_ahead"}}, toDateTime64(received_at, 3, 'UTC'), started_at){{end}}
