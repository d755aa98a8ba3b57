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
-- | failures_in_a_row | UInt32 | How many of its last runs failed, not counting the runs that could not show otherwise
-- | usual_interval_seconds | Nullable(UInt32) | The time between its runs. Null under three runs
-- | silent_since | Nullable(DateTime) | When it became silent, or null
-- | last_heartbeat_at | Nullable(DateTime) | When its shipper was last heard
-- | agent_state | String | `running`, `disabled`, `stuck`, `stopped`, `host_down` or `unknown`
-- | disabled_reason | String | The message given to `puppet agent --disable`
-- | clock_skew_seconds | Nullable(Int64) | How far its clock is ahead, or behind if negative. Null if it seems right
-- | short_lived | Bool | It matches `--short-lived`
-- | retired_by_hand | Bool | Someone retired it, and no run of it has arrived since
-- | retired | Bool | By hand, or after `--node-ttl`
-- | cleared_before | DateTime64(3) | Findings last seen before this are cleared
-- | silence_reason | String | Why it is silent, in words, or empty
-- | active_findings | Array(Tuple(kind String, cause String, impact String, message String)) | Those that are active, whether or not they are accepted
-- | last_ended_at | DateTime | When its last run ended, corrected for a wrong clock
-- | silent_at | Nullable(DateTime) | When it turns silent without another run, unless it is retired or short-lived
-- | noop | Bool | Its last run was a no-op run
-- | resources_pending | UInt32 | The resources that no-op kept from changing in that run
-- | active_problems | Array(Tuple(kind String, cause String, impact String, message String, reason String, problem_id String)) | `active_findings`, each with its reason and its problem
-- | usual_environment | String | The one in which most of its stored runs got their catalog. A node in another is [on a branch](nodes.md#nodes-left-behind)
-- | environment_since | Nullable(DateTime) | The first of its last runs in a row that had its environment
-- | version_since | Nullable(DateTime) | Likewise for its agent's version
-- | noop_since | Nullable(DateTime) | Likewise for no-op, or null
-- | disabled_since | Nullable(DateTime) | When its agent was disabled, or null. Where an older shipper does not say, the end of its last run

-- internal/judge/node.go decides what the runs add up to, and rules/node_state.sql what depends on the present.
SELECT
    certname, environment, status, cause, puppet_version, compiler, code_commit, labels,
    last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, last_received_at, runs, failures_in_a_row, usual_interval_seconds,
    if(silent, silent_at, NULL) AS silent_since,
    nullIf(beat_at, toDateTime(0, 'UTC')) AS last_heartbeat_at,
    agent_state, disabled_reason, clock_skew_seconds, short_lived, retired_by_hand, retired, cleared_before,
    if(silent, {{template "silence_reason"}}, '') AS silence_reason,
    if(silent, arrayPushBack(active, ('silent', 'silent', '', agent_state)), active)::Array(Tuple(kind String, cause String, impact String, message String)) AS active_findings,
    last_ended_at, silent_at, noop, resources_pending,
    arrayMap((found, id) -> (found.1, found.2, found.3, found.4, id.1, {{template "problem_id" "id.2"}}),
        active_findings, if(silent, arrayPushBack(n.active_problems, ('silent', {{template "problem_of_silence"}})), n.active_problems)
    )::Array(Tuple(kind String, cause String, impact String, message String, reason String, problem_id String)) AS active_problems,
    usual_environment, environment_since, version_since, noop_since,
    if(agent_state = 'disabled', ifNull(disabled_at, last_ended_at), NULL) AS disabled_since
FROM ({{template "node_states" `environment, status, cause, puppet_version, compiler, code_commit, labels,
    last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, last_received_at, runs, failures_in_a_row, usual_interval_seconds,
    silent_at, clock_skew_seconds, cleared_before, active, active_problems, last_ended_at, noop, resources_pending,
    usual_environment, environment_since, version_since, noop_since, disabled_at`}}) AS n
