{{- /* The seconds that a deploy may take to reach every compiler and its workers. */}}
{{- define "deploy_grace"}}1800{{end}}
