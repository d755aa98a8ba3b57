{{- /*
For a run, with its node's usually_skipped: it applied only a part of its catalog.
Puppet does not say whether --tags or a schedule skipped a resource, but a schedule does so on most runs.
*/}}
{{- define "is_partial"}}ifNull(resources_skipped > usually_skipped OR 2 * resources_skipped > resources_total, false){{end}}
