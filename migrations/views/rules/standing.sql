{{- /*
A row for each node, kind, problem and impact that the range holds, with its state. That is the state of now, whatever the range.
With the argument true it groups by a hash, which is several times quicker for the whole fleet, but keeps a filter from the table.
*/}}
{{- define "standings" -}}
SELECT
    certname, kind, cause, impact, first_seen, last_seen, run_keys, last_hash, silent_run_id, churn_seconds,
    puppet_version, compiler, code_commit, environment, labels,
    if(kind = 'silent', cityHash64('silent', agent_state), seen.problem) AS problem,
    if(kind = 'silent', agent_state, seen.message) AS message,
    if(kind = 'silent', {{template "silence_reason"}}, seen.detail) AS detail,
    toBool(latest >= cleared_before) AS active,
    if(kind = 'error', '', {{template "accepted_reason" ""}}) AS accepted_reason,
    multiIf(NOT active, 'cleared', retired, 'retired', accepted_reason != '', 'accepted', 'active') AS state
FROM (
    SELECT
        toString({{if .}}any{{end}}(f.certname)) AS certname, toString({{if .}}any{{end}}(f.kind)) AS kind, f.problem AS problem, toString({{if .}}any{{end}}(f.impact)) AS impact,
        toString(any(f.cause)) AS cause, any(f.message) AS message,
        minIf(started_at, in_range) AS first_seen, maxIf(started_at, in_range) AS last_seen,
        groupArrayIf(toUInt64(started_second) * 4294967296 + transaction_hash, in_range) AS run_keys,
        argMaxIf(transaction_hash, started_at, in_range) AS last_hash, '' AS silent_run_id, argMaxIf(f.detail, started_at, in_range) AS detail,
        sumIf(seconds, in_range) AS churn_seconds,
        toString(argMaxIf(f.puppet_version, started_at, in_range)) AS puppet_version,
        toString(argMaxIf(f.compiler, started_at, in_range)) AS compiler, toString(argMaxIf(f.code_commit, started_at, in_range)) AS code_commit,
        max({{template "dated_at"}}) AS latest
    FROM stored_findings AS f FINAL
    WHERE holds AND started_second >= {since:DateTime('UTC')}
    GROUP BY f.problem, {{if .}}cityHash64(f.certname) + 3 * cityHash64(f.kind) + 5 * cityHash64(f.impact){{else}}f.certname, f.kind, f.impact{{end}}
    HAVING max(started_second < {until:DateTime('UTC')} AS in_range)
    -- Silence has no run to be stored with, so each node that is overdue gets a row here.
    UNION ALL
    SELECT
        certname, 'silent', 0, '', 'silent', '', assumeNotNull(silent_at), least(now(), {until:DateTime('UTC')}), [], 0, last_run_id, '', NULL,
        puppet_version, compiler, code_commit, cleared_before
    FROM stored_nodes FINAL
    WHERE silent_at < least(now(), {until:DateTime('UTC')}) AND now() >= {since:DateTime('UTC')}) AS seen
JOIN ({{template "node_states" "environment, labels, cleared_before"}}) AS n USING (certname)
WHERE kind != 'silent' OR silent
{{- end}}

{{- /* The most pressing first. */}}
{{- define "states"}}['active', 'accepted', 'retired', 'cleared']{{end}}
