-- A row for each cause, with the findings and errors that it explains.
--
-- Group: findings
-- | problem_id | String | The same for one [problem](findings.md#problems), on any node and at any time
-- | cause | String | That of the error, or the kind of a finding that no error explains
-- | message | String | The error or subject, with `*` for the words that differ between its nodes
-- | harmless | Bool | It is a fallback with no impact
-- | kinds | Array(String) | Those of its findings, and `error` for Puppet's own errors
-- | state | String | The most pressing among its nodes
-- | accepted_reason | String | The site's reason, if a node has it accepted
-- | first_seen | DateTime64(3) | The first stored run that had it, in the range or before
-- | began_at | DateTime64(3) | When it last began again after a pause of over a day, or else `first_seen`
-- | last_seen | DateTime64(3) | The last in the range
-- | nodes | UInt64 | How many had it
-- | active_nodes | UInt64 | On how many it is active, and not accepted
-- | runs | UInt64 | How many runs had it
-- | churn_seconds | Nullable(Float64) | The time that they lost to churn
-- | example_run_id | String | A recent run that shows it
-- | fallback_runs | UInt64 | How many of its runs fell back for it. The others have only what came of that
-- | reason | String | The error's [reason](reasons.md), or the kind of a finding that no error explains
-- | remedy | String | What to do, in the example run's terms. A silence has none
-- | manifest | String | The file and line that the example run names
-- | evidence | String | The line that decides the reason in that run, if the message is not that line
-- | back_at | Nullable(DateTime64(3)) | When it last returned after it had cleared on all its nodes

SELECT
    {{template "problem_id" "problem"}} AS problem_id, cause, message, harmless, kinds, state, accepted_reason,
    if(ever_seen > 0, least(first_in_range, ever_seen), first_in_range) AS first_seen, greatest(first_seen, bout_began) AS began_at,
    last_seen, nodes, active_nodes, runs, churn_seconds,
    if(example.3 = '', {{template "id_of_key" "example.1"}}, example.3) AS example_run_id, fallback_runs,
    reason, words.1 AS remedy, words.2 AS manifest, words.3 AS evidence, back_at
FROM (
    SELECT
        problem, min(n.cause) AS cause, max(n.reason) AS reason, min(n.message) AS first_message, groupArrayIntersect(splitByChar(' ', n.message)) AS shared,
        {{template "common_message"}} AS message,
        argMax(n.words, (standing = 1, length(n.kinds), n.last_seen, n.certname)) AS words, toBool(max(n.harmless)) AS harmless,
        arraySort(groupUniqArrayArray(n.kinds)) AS kinds, {{template "states"}}[min(standing)] AS state, max(n.accepted_reason) AS accepted_reason,
        min(n.first_seen) AS first_in_range, max(n.last_seen) AS last_seen,
        count() AS nodes, countIf(standing = 1) AS active_nodes, sum(n.runs) AS runs, sum(n.churn_seconds) AS churn_seconds,
        argMax((last_key, n.certname, silent_run_id), (standing = 1, length(n.kinds), n.last_seen, n.certname)) AS example, example.2 AS certname,
        sum(n.fallback_runs) AS fallback_runs
    FROM (
        SELECT
            problem, certname, min(p.cause) AS cause, max(p.reason) AS reason, min(p.message) AS message,
            argMax((p.remedy, p.manifest, p.evidence), (p.last_seen, kind)) AS words, max(impact = 'none') AS harmless,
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
LEFT JOIN (
    -- Each bout that begins counts down, and each that clears counts up. So one that brings the count to -1 begins while no node has the problem.
    WITH arraySort(groupArrayArray([(bout.first, -1), (bout.cleared_at, 1)])) AS turns
    SELECT
        bout.problem AS problem,
        nullIf(arrayLast((turn, open) -> turn.2 = -1 AND open = -1, turns, arrayCumSum(turns.2)).1, turns[1].1) AS back_at
    FROM stored_nodes FINAL
    ARRAY JOIN bouts AS bout
    WHERE bout.first < {until:DateTime('UTC')} AND {{template "has_runs"}}
    GROUP BY problem) AS returned USING (problem)
