{{- /* For a row of stored_nodes. The retention may have taken the node's last run. */}}
{{- define "has_runs"}}latest_second >= (SELECT min(started_second) FROM stored_runs HAVING count() > 0){{end}}
