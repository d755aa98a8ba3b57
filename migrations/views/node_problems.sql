-- A row for each node, kind, problem and impact, from which `findings` and `problems` are summed.
--
-- Group: findings
-- | kind | String | The kind of finding, or `error`
-- | certname | String | The node
-- | problem_id | String | The same for one cause and message, on any node and at any time
-- | cause | String | That of the error, or the kind of a finding that no error explains
-- | message | String | The error or subject, without its variable parts
-- | impact | String | That of a fallback
-- | first_seen | DateTime64(3) | The first run in the range that had it
-- | last_seen | DateTime64(3) | The last
-- | runs | UInt64 | How many had it
-- | last_run_id | String | The last run that had it
-- | detail | String | That run's figures in words
-- | churn_seconds | Nullable(Float64) | The time that those runs lost to churn
-- | active | Bool | Fewer than two later fresh catalogs lack it, whether or not it is accepted
-- | accepted_reason | String | The site's reason, if it is accepted
-- | state | String | `active`, `accepted`, `retired` (its node is) or `cleared`
-- | environment | String | The node's, as it is now
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | puppet_version | String | That of the last run that had it
-- | compiler | String | Likewise, its compiler
-- | code_commit | String | Likewise, its commit
-- | run_keys | Array(UInt64) | A number for each run, by which to count runs across rows

-- A row for each node, kind, problem and impact that the range holds. Its state is that
-- of now, whatever the range: a finding holds until two later fresh catalogs lack it.
WITH
    seen AS
    (
        SELECT
            toString(certname) AS certname, toString(kind) AS kind, problem, toString(impact) AS impact,
            toString(any(f.cause)) AS cause, any(f.message) AS message,
            minIf(started_at, in_range) AS first_seen, maxIf(started_at, in_range) AS last_seen,
            arrayDistinct(groupArrayIf(toUInt64(started_second) * 4294967296 + transaction_hash, in_range)) AS run_keys,
            argMaxIf(transaction_hash, started_at, in_range) AS last_hash, argMaxIf(f.detail, started_at, in_range) AS detail,
            sumIf(seconds, in_range) AS churn_seconds,
            toString(argMaxIf(f.puppet_version, started_at, in_range)) AS puppet_version,
            toString(argMaxIf(f.compiler, started_at, in_range)) AS compiler, toString(argMaxIf(f.code_commit, started_at, in_range)) AS code_commit,
            max({{template "dated_at"}}) AS latest
        FROM stored_findings AS f FINAL
        WHERE holds AND started_second >= {since:DateTime('UTC')}
        GROUP BY f.certname, f.kind, problem, f.impact
        HAVING max(started_second < {until:DateTime('UTC')} AS in_range)
    ),
    -- Silence has no run to be stored with, so it is added here.
    with_silence AS
    (
        SELECT
            kind, certname, problem, cause, message, impact, first_seen, last_seen, run_keys,
            {{runID "last_seen" "last_hash" "certname"}} AS last_run_id,
            detail, churn_seconds, puppet_version, compiler, code_commit, toBool(latest >= cleared_before) AS active, environment, labels, retired
        FROM seen
        JOIN (SELECT certname, environment, labels, retired, cleared_before FROM nodes) AS n USING (certname)
        UNION ALL
        SELECT
            'silent', certname, cityHash64('silent', agent_state), 'silent', agent_state, '',
            toDateTime64(assumeNotNull(silent_since), 3, 'UTC'), toDateTime64(least(now(), {until:DateTime('UTC')}), 3, 'UTC'), [], last_run_id,
            silence_reason, NULL, puppet_version, compiler, code_commit, true, environment, labels, retired
        FROM nodes
        WHERE silent_since < {until:DateTime('UTC')} AND now() >= {since:DateTime('UTC')}
    )
SELECT
    kind, certname, leftPad(lower(hex(problem)), 16, '0') AS problem_id, cause, message, impact, first_seen, last_seen, length(run_keys) AS runs,
    last_run_id, detail, churn_seconds, active,
    if(kind = 'error', '', {{template "accepted_reason" ""}}) AS accepted_reason,
    multiIf(NOT active, 'cleared', retired, 'retired', accepted_reason != '', 'accepted', 'active') AS state,
    environment, labels, puppet_version, compiler, code_commit, run_keys
FROM with_silence
