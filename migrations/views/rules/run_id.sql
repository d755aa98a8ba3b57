{{- /*
A row's run id. A SELECT with a window function must use this, and not the ALIAS column of stored_runs:
on shards, ClickHouse 26.7 then silently puts values into the wrong columns.
*/}}
{{- define "run_id"}}{{runID "started_second" "transaction_hash" "certname"}} AS run_id{{end}}
