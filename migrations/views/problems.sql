-- A row for each cause, with the findings and errors that it explains.
--
-- Group: findings
-- | problem_id | String | The same for one cause and message, on any node and at any time
-- | cause | String | That of the error, or the kind of a finding that no error explains
-- | message | String | The error or subject, without its variable parts
-- | harmless | Bool | It is a fallback with no impact
-- | kinds | Array(String) | Those of its findings, and `error` for Puppet's own errors
-- | state | String | The most pressing among its nodes
-- | accepted_reason | String | The site's reason, if a node has it accepted
-- | first_seen | DateTime64(3) | The first stored run that had it, in the range or before
-- | began_at | DateTime64(3) | When it last came back after a pause of over a day, or else `first_seen`
-- | last_seen | DateTime64(3) | The last in the range
-- | nodes | UInt64 | How many had it
-- | active_nodes | UInt64 | On how many it is active, and not accepted
-- | runs | UInt64 | How many runs had it
-- | churn_seconds | Nullable(Float64) | The time that they lost to churn
-- | example_run_id | String | A recent run that shows it
-- | fallback_runs | UInt64 | How many of its runs fell back for it. The others have only what came of that

SELECT
    leftPad(lower(hex(problem)), 16, '0') AS problem_id, cause, message, harmless, kinds, state, accepted_reason,
    if(ever_seen > 0, least(first_in_range, ever_seen), first_in_range) AS first_seen, greatest(first_seen, bout_began) AS began_at,
    last_seen, nodes, active_nodes, runs, churn_seconds,
    if(example.3 = '', {{template "id_of_key" "example.1"}}, example.3) AS example_run_id, fallback_runs
FROM (
    SELECT
        problem, any(n.cause) AS cause, any(n.message) AS message, toBool(max(n.harmless)) AS harmless,
        arraySort(groupUniqArrayArray(n.kinds)) AS kinds, {{template "states"}}[min(standing)] AS state, max(n.accepted_reason) AS accepted_reason,
        min(n.first_seen) AS first_in_range, max(n.last_seen) AS last_seen,
        count() AS nodes, countIf(standing = 1) AS active_nodes, sum(n.runs) AS runs, sum(n.churn_seconds) AS churn_seconds,
        argMax((last_key, n.certname, silent_run_id), (standing = 1, length(n.kinds), n.last_seen, n.certname)) AS example, example.2 AS certname,
        sum(n.fallback_runs) AS fallback_runs
    FROM (
        SELECT
            problem, certname, any(p.cause) AS cause, any(p.message) AS message, max(impact = 'none') AS harmless,
            groupUniqArray(kind) AS kinds, min(p.first_seen) AS first_seen, max(p.last_seen) AS last_seen,
            toUInt64(arrayUniq(groupArrayArray(run_keys))) AS runs, sum(p.churn_seconds) AS churn_seconds,
            toUInt64(arrayUniq(groupArrayArrayIf(run_keys, kind = 'fallback'))) AS fallback_runs,
            argMax(p.last_key, p.last_seen) AS last_key, any(p.silent_run_id) AS silent_run_id,
            maxIf(p.accepted_reason, p.state = 'accepted') AS accepted_reason,
            {{template "standing"}} AS standing
        FROM ({{template "standings" true}}) AS p
        GROUP BY problem, certname) AS n
    GROUP BY problem) AS in_range
LEFT JOIN (
    -- A pause of over a day ends a bout. The extra hour is for a node that runs daily.
    WITH arraySort(groupArray((sighting.first, sighting.last))) AS times
    SELECT
        sighting.problem AS problem, min(sighting.first) AS ever_seen,
        arrayLast((time, before) -> time.1 > before.2 + INTERVAL 25 HOUR, times, arrayShiftRight(times, 1)).1 AS bout_began
    FROM stored_half_hours FINAL
    ARRAY JOIN problems AS sighting
    WHERE sighting.first < {until:DateTime('UTC')}
    GROUP BY problem) AS ever USING (problem)
