{{- /* A run that started well after it arrived comes from a node whose clock is ahead. The index by_lead needs it spelt so. */}}
{{- define "clock_ahead"}}toInt64(started_second) - toInt64(received_at) > {{clockTolerance}}{{end}}

{{- /* When a run counts as having started: one from the future, when it arrived. Ranges, lists and charts go by this. */}}
{{- define "dated_at"}}if({{template "clock_ahead"}}, toDateTime64(received_at, 3, 'UTC'), started_at){{end}}
{{- define "dated_second"}}if({{template "clock_ahead"}}, received_at, started_second){{end}}

{{- /* The ends of a range, each of which takes a time. Both also bound started_second, by which the tables are sorted. */}}
{{- define "dated_from"}}started_second >= {{.}} AND {{template "dated_second"}} >= {{.}}{{end}}
{{- define "dated_before"}}{{template "dated_second"}} < {{.}} AND {{template "maybe_before" .}}{{end}}
{{- define "maybe_before" -}}
(started_second < {{.}} OR started_second IN (SELECT started_second FROM {{template "early_runs"}} AND started_second >= {{.}} AND received_at < {{.}}))
{{- end}}
{{- define "in_range"}}{{template "dated_from" "{since:DateTime('UTC')}"}} AND {{template "dated_before" "{until:DateTime('UTC')}"}}{{end}}

{{- /* The runs from the future, with their repeats. */}}
{{- define "early_runs"}}stored_runs WHERE {{template "clock_ahead"}}{{end}}

{{- /* A run cannot have ended after it arrived. */}}
{{- define "ended_at" -}}
toDateTime(least(toFloat64(started_second) + greatest(ifNull(duration_seconds, 0), 0), toFloat64(received_at)), 'UTC')
{{- end}}
