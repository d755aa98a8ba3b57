{{- /*
A row for each node, kind, problem and impact that the range holds, with its state. That is the state of now, whatever the range.
With the argument true it groups by a hash, which is several times quicker for the whole fleet, but keeps a filter from the table.
*/}}
{{- define "standings" -}}
SELECT
    certname, kind, cause, reason, impact, first_seen, last_seen, run_keys, last_key, silent_run_id, churn_seconds, remedy, manifest, evidence,
    puppet_version, compiler, code_commit, environment, labels, failures_in_a_row,
    if(kind = 'silent', {{template "problem_of_silence"}}, seen.problem) AS problem, {{template "problem_id" "problem"}} AS problem_id,
    if(kind = 'silent', agent_state, seen.message) AS message,
    if(kind = 'silent', {{template "silence_reason"}}, seen.detail) AS detail,
    toBool(latest >= cleared_before) AS active,
    {{template "accepted_reason" ""}} AS accepted_reason,
    multiIf(NOT active, 'cleared', retired, 'retired', accepted_reason != '', 'accepted', 'active') AS state
FROM (
    WITH {{template "dated_at"}} AS dated_at, toUInt64(started_second) * 4294967296 + transaction_hash AS run_key
    SELECT
        toString({{if .}}any{{end}}(f.certname)) AS certname, toString({{if .}}any{{end}}(f.kind)) AS kind, f.problem AS problem, toString({{if .}}any{{end}}(f.impact)) AS impact,
        toString(argMax(f.cause, dated_at)) AS cause, toString(any(f.reason)) AS reason, argMax(f.message, dated_at) AS message,
        minIf(dated_at, in_range) AS first_seen, maxIf(dated_at, in_range) AS last_seen, groupArrayIf(run_key, in_range) AS run_keys,
        argMaxIf(run_key, dated_at, in_range) AS last_key, '' AS silent_run_id, argMaxIf(f.detail, dated_at, in_range) AS detail,
        sumIf(seconds, in_range) AS churn_seconds,
        toString(argMaxIf(f.puppet_version, dated_at, in_range)) AS puppet_version,
        toString(argMaxIf(f.compiler, dated_at, in_range)) AS compiler, toString(argMaxIf(f.code_commit, dated_at, in_range)) AS code_commit,
        max(dated_at) AS latest, argMaxIf(f.remedy, dated_at, in_range) AS remedy,
        argMaxIf(f.manifest, dated_at, in_range) AS manifest, argMaxIf(f.evidence, dated_at, in_range) AS evidence
    FROM stored_findings AS f FINAL
    WHERE holds AND {{template "dated_from" "{since:DateTime('UTC')}"}}
    GROUP BY f.problem, {{if .}}cityHash64(f.certname) + 3 * cityHash64(f.kind) + 5 * cityHash64(f.impact){{else}}f.certname, f.kind, f.impact{{end}}
    HAVING max(dated_at < {until:DateTime('UTC')} AS in_range)
    -- Silence has no run to be stored with, so each node that is overdue gets a row here.
    UNION ALL
    SELECT
        certname, 'silent', 0, '', 'silent', 'silent', '', assumeNotNull(silent_at), least(now(), {until:DateTime('UTC')}), [], 0, last_run_id, '', NULL,
        puppet_version, compiler, code_commit, cleared_before, '', '', ''
    FROM stored_nodes FINAL
    WHERE silent_at < least(now(), {until:DateTime('UTC')}) AND now() >= {since:DateTime('UTC')}) AS seen
JOIN ({{template "node_states" "environment, labels, cleared_before, failures_in_a_row"}}) AS n USING (certname)
WHERE kind != 'silent' OR silent
{{- end}}

{{- /* Of the above, summed up by problem and node: the place of the node's state among "states". */}}
{{- define "standing" -}}
-- A site that has accepted only a fallback has accepted the error behind it too, for as long as the node does not fail.
if(max(p.state = 'accepted') AND NOT max(p.state = 'active' AND (kind != 'error' OR failures_in_a_row > 0)), 2,
    min(indexOf({{template "states"}}, p.state)))
{{- end}}

{{- define "problem_of_silence"}}cityHash64('silent', agent_state){{end}}
{{- define "problem_id"}}leftPad(lower(hex({{.}})), 16, '0'){{end}}

{{- /* The id of a node's run, from its key. */}}
{{- define "id_of_key"}}{{runID (printf "toDateTime(intDiv(%s, 4294967296), 'UTC')" .) (printf "toUInt32(%s)" .) "certname"}}{{end}}

{{- /* The most pressing first. */}}
{{- define "states"}}['active', 'accepted', 'retired', 'cleared']{{end}}

{{- /* The words of first_message, with * for those that are not in the array shared. If that leaves no word, it stays whole. */}}
{{- define "common_message" -}}
replaceRegexpAll(arrayStringConcat(arrayMap(word -> if(has(shared, word) OR empty(shared), word, '*'), splitByChar(' ', first_message)), ' '), '\\*( \\*)+', '*')
{{- end}}
