{{- /*
A row for each node, with what depends on the present and on the site's policy: whether it is retired, short-lived or silent,
and what its agent is doing. The argument names the other columns of stored_nodes and stored_heartbeats that are wanted, since each costs planning.
There are two steps, because ClickHouse plans an alias again wherever it is used.
*/}}
{{- define "node_states" -}}
SELECT
    certname, {{.}}, retired, retired_by_hand, short_lived, beat_at,
    overdue AND NOT retired AND NOT short_lived AS silent,
    multiIf(
        -- A shipper that stopped long before the node's last run says nothing of the host.
        NOT beating, if(silent AND beat_outlasted_runs, 'host_down', 'unknown'),
        disabled, 'disabled',
        NOT overdue, 'running',
        stuck, 'stuck',
        'stopped') AS agent_state,
    if(beating, disabled_reason, '') AS disabled_reason
FROM (
    WITH assumeNotNull((SELECT argMax((node_ttl_seconds, short_lived), written_at) FROM stored_policy)) AS policy
    SELECT
        n.certname AS certname, {{.}}, beat.received_at AS beat_at, disabled, disabled_reason,
        ifNull(silent_at < now(), false) AS overdue,
        now() - beat_at <= if(every_seconds > 0, 3 * every_seconds, greatest(900, 3 * ifNull(usual_interval_seconds, 0))) AS beating,
        beat_at >= last_ended_at - greatest(3 * every_seconds, 3600) AS beat_outlasted_runs,
        running_seconds >= usual_interval_seconds AS stuck,
        toBool(arrayExists(match -> arrayAll((field, pattern) -> if(field = 'certname', n.certname, labels[substring(field, 8)]) ILIKE pattern,
            match.fields, match.patterns), policy.2)) AS short_lived,
        toBool(by_hand.retired AND (heard_at, runs) <= (toDateTime(decided_at), known_runs)) AS retired_by_hand,
        toBool(retired_by_hand OR policy.1 > 0 AND greatest(
            now() - greatest(last_received_at, beat_at),
            -- An old last run also retires a node, unless it reports trouble, for then its clock may just be behind.
            -- That goes by the fleet's last run and not by now, so that an archive is not retired whole.
            if(imported OR failures_in_a_row = 0 AND empty(active),
                assumeNotNull((SELECT max(last_ended_at) FROM stored_nodes)) - greatest(last_ended_at, beat_at), 0)) > policy.1) AS retired
    FROM stored_nodes AS n FINAL
    LEFT JOIN stored_heartbeats AS beat FINAL USING (certname)
    LEFT JOIN stored_retirements AS by_hand FINAL USING (certname)
    WHERE {{template "has_runs"}})
{{- end}}

{{- /* For a silent node's row of the above. */}}
{{- define "silence_reason" -}}
transform(agent_state, ['disabled', 'stuck', 'stopped', 'host_down'], [
        'the agent is disabled', 'a run holds the lock and does not end', 'the host is up, and its agent does not run',
        'its shipper is silent too: the host is down or cut off'], 'no shipper on the node can say why')
        || if(disabled_reason = '', '', ': ' || disabled_reason)
{{- end}}

{{- /* For a row of stored_nodes or nodes: how long a pause is too long, even while the node's own interval is not known. */}}
{{- define "patience"}}if(usual_interval_seconds IS NULL, intDiv({{defaultInterval}} * 5, 2), assumeNotNull(silent_at) - last_ended_at){{end}}
