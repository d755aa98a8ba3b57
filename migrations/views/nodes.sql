-- A row for each node that has a stored run, as it is now.
--
-- Group: nodes
-- | certname | String | The node
-- | environment | String | That of its last fresh catalog, if it has had one
-- | status | String | Puppet's status of its last run
-- | cause | String | What went wrong first in that run, or `none`
-- | puppet_version | String | Its agent's version
-- | compiler | String | That of its last fresh catalog
-- | code_commit | String | That of its last fresh catalog
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | last_run_id | String | Its last run
-- | first_run_at | DateTime64(3) | When its first known run started
-- | last_run_at | DateTime64(3) | When its last run started, corrected for a wrong clock
-- | last_fresh_catalog_at | Nullable(DateTime64(3)) | When the last run with a fresh catalog started
-- | last_received_at | DateTime | When a run of it last arrived
-- | runs | UInt64 | How many runs it had stored when it last ran
-- | failures_in_a_row | UInt32 | How many of its last runs failed
-- | usual_interval_seconds | Nullable(UInt32) | The time between its runs. Null under three runs
-- | silent_since | Nullable(DateTime) | When it became silent, or null
-- | last_heartbeat_at | Nullable(DateTime) | When its shipper was last heard
-- | agent_state | String | `running`, `disabled`, `stuck`, `stopped`, `host_down` or `unknown`
-- | disabled_reason | String | The message given to `puppet agent --disable`
-- | clock_skew_seconds | Nullable(Int64) | How far its clock is ahead, or behind if negative. Null if it seems right
-- | short_lived | Bool | It matches `--short-lived`
-- | retired_by_hand | Bool | Someone retired it, and it has not run since
-- | retired | Bool | By hand, or after `--node-ttl`
-- | cleared_before | DateTime64(3) | Findings last seen before this are cleared
-- | silence_reason | String | Why it is silent, in words, or empty
-- | active_findings | Array(Tuple(kind String, cause String, impact String, message String)) | Those that are active, whether or not they are accepted
-- | last_ended_at | DateTime | When its last run ended, corrected for a wrong clock
-- | silent_at | Nullable(DateTime) | When it turns silent without another run, unless it is retired or short-lived

-- internal/judge/node.go decides what the runs add up to. This adds what depends on the present and on the site's policy.
-- Each step is a query of its own, because ClickHouse plans an alias again wherever it is used.
SELECT
    certname, environment, status, cause, puppet_version, compiler, code_commit, labels,
    last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, last_received_at, runs, failures_in_a_row, usual_interval_seconds,
    if(silent, silent_at, NULL) AS silent_since,
    nullIf(beat_at, toDateTime(0, 'UTC')) AS last_heartbeat_at,
    agent_state, disabled_reason, clock_skew_seconds, short_lived, retired_by_hand, retired, cleared_before,
    if(silent, transform(agent_state, ['disabled', 'stuck', 'stopped', 'host_down'], [
        'the agent is disabled', 'a run holds the lock and does not end', 'the host is up, and its agent does not run',
        'its shipper is silent too: the host is down or cut off'], 'no shipper on the node can say why')
        || if(disabled_reason = '', '', ': ' || disabled_reason), '') AS silence_reason,
    if(silent, arrayPushBack(active, ('silent', 'silent', '', agent_state)), active)::Array(Tuple(kind String, cause String, impact String, message String)) AS active_findings,
    last_ended_at, silent_at
FROM (
    SELECT
        * EXCEPT disabled_reason,
        overdue AND NOT retired AND NOT short_lived AS silent,
        multiIf(
            -- A shipper that stopped long before the node's last run says nothing of the host.
            NOT beating, if(silent AND beat_at >= last_ended_at - greatest(3 * every_seconds, 3600), 'host_down', 'unknown'),
            disabled, 'disabled',
            NOT overdue, 'running',
            running_seconds >= usual_interval_seconds, 'stuck',
            'stopped') AS agent_state,
        if(beating, disabled_reason, '') AS disabled_reason
    FROM (
        WITH assumeNotNull((SELECT argMax((node_ttl_seconds, short_lived), written_at) FROM stored_policy)) AS policy
        SELECT
            n.certname AS certname, n.* EXCEPT certname, beat.received_at AS beat_at, every_seconds, disabled, disabled_reason, running_seconds,
            ifNull(silent_at < now(), false) AS overdue,
            now() - beat_at <= if(every_seconds > 0, 3 * every_seconds, greatest(900, 3 * ifNull(usual_interval_seconds, 0))) AS beating,
            toBool(arrayExists(match -> arrayAll((field, pattern) -> if(field = 'certname', n.certname, labels[substring(field, 8)]) ILIKE pattern,
                match.fields, match.patterns), policy.2)) AS short_lived,
            toBool(by_hand.retired AND last_ended_at <= decided_at) AS retired_by_hand,
            -- By the fleet's last run, not by now, so that an archive which was just imported is not retired whole.
            toBool(retired_by_hand OR policy.1 > 0 AND greatest(
                assumeNotNull((SELECT max(last_ended_at) FROM stored_nodes)) - greatest(last_ended_at, beat_at),
                now() - greatest(last_received_at, beat_at)) > policy.1) AS retired
        FROM stored_nodes AS n FINAL
        LEFT JOIN stored_heartbeats AS beat FINAL USING (certname)
        LEFT JOIN stored_retirements AS by_hand FINAL USING (certname)
        WHERE {{template "has_runs"}}))
