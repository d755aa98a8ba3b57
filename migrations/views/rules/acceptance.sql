{{- /*
The reason for which the site accepts a finding, or nothing. It needs the node's certname, environment and labels, and the
finding's kind, cause, impact and message. The argument goes before the names of those four.
*/}}
{{- define "accepted_reason" -}}
arrayFirst(entry -> entry.expires > now() AND arrayAll((name, pattern) -> multiIf(
        name = 'certname', certname, name = 'environment', environment, name = 'kind', {{.}}kind, name = 'cause', {{.}}cause,
        name = 'impact', {{.}}impact, name = 'message', {{.}}message, labels[substring(name, 8)]) ILIKE pattern, entry.fields, entry.patterns),
    (SELECT argMax(accepted, written_at) FROM stored_policy)).reason
{{- end}}
