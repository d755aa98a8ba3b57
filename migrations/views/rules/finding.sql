{{- /*
A view finds a kind of finding if it has a row for each run in [since, until) that shows it, with run_id, certname and
started_at, and its file defines "kind" and "detail". All but "kind" are SQL, and the rest have the defaults below.
*/}}

{{- /* Of a row: what the finding is about. Findings of one kind with one message are one problem. */}}
{{- define "message"}}''{{end}}
{{- /* In place of "message", an array for a row that is about several things, each of which is a problem. */}}
{{- define "subjects"}}{{end}}
{{- /* Of a row: the run that this one was held against. */}}
{{- define "other_run_id"}}''{{end}}
{{- define "churn_seconds"}}NULL{{end}}
{{- define "across_runs"}}true{{end}}

{{- /*
Of a node's runs from 8 days before since on, summed up: false if no run from since on can show the finding, or bring it
to an earlier run. Those runs are "recent". It only saves work, so it may be true too often, and must never be false wrongly.
*/}}
{{- define "suspect"}}true{{end}}
{{- /* How many days before its own a new run can change a verdict. */}}
{{- define "reach_days"}}0{{end}}
{{- /* Another kind that must be judged whenever this one is, because one explains the other. */}}
{{- define "judged_with"}}{{end}}
{{- /* "fleet" if one node's runs can change the verdict on another's. */}}
{{- define "scope"}}node{{end}}
{{- /* A query of facts about the fleet, each with a time. When one comes or goes, all runs from its time on are judged again. */}}
{{- define "fleet_facts"}}{{end}}

{{- /* What "suspect" reads. */}}
{{- define "recent_history" -}}
stored_runs WHERE started_second >= {since:DateTime('UTC')} - INTERVAL 8 DAY AND started_second < {until:DateTime('UTC')}
{{- end}}
{{- define "recent"}}started_second >= {since:DateTime('UTC')}{{end}}

{{- /* True for the nodes whose history is worth reading. The judge has picked its own, and calls them judged_nodes. */}}
{{- define "suspects" -}}
{{if .ForJudge}}certname IN judged_nodes{{else -}}
certname IN (SELECT certname FROM {{template "recent_history"}} GROUP BY certname HAVING {{template "suspect"}})
{{- end}}
{{- end}}

{{- /* For a view that picks its nodes in another way. */}}
{{- define "and_judged"}}{{if .ForJudge}}AND certname IN judged_nodes{{end}}{{end}}
