{{- /*
The reason for which the site accepts a finding or an error, or nothing. It needs the node's certname, environment and labels, and the
finding's kind, cause, reason, impact, message and problem_id. The argument goes before the names of those six.
An entry of the file that names only nodes takes in no errors, or it would hide whatever goes wrong on them.
For the same reason nothing takes in the error that stands for a run's unlisted ones.
*/}}
{{- define "accepted_reason" -}}
if({{.}}reason = '{{tooManyErrors}}', '', transform({{.}}problem_id || certname, (assumeNotNull((
        SELECT (arrayPushBack(groupArray(a.problem_id || a.certname), 'none'), arrayPushBack(groupArray(a.reason), ''))
        FROM stored_acceptances AS a FINAL WHERE NOT undone AND expires_at > now())) AS by_hand_entries).1, by_hand_entries.2,
    transform({{.}}problem_id, by_hand_entries.1, by_hand_entries.2,
        arrayFirst(entry -> entry.expires > now() AND ({{.}}kind != 'error' OR hasAny(entry.fields, ['kind', 'cause', 'reason', 'message', 'problem']))
            AND arrayAll((name, pattern) -> multiIf(
                name = 'certname', certname, name = 'environment', environment, name = 'kind', {{.}}kind, name = 'cause', {{.}}cause, name = 'reason', {{.}}reason,
                name = 'impact', {{.}}impact, name = 'message', {{.}}message, name = 'problem', {{.}}problem_id,
                labels[substring(name, 8)]) ILIKE pattern, entry.fields, entry.patterns),
            (SELECT argMax(accepted, written_at) FROM stored_policy)).reason)))
{{- end}}
