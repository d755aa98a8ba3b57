-- A row for each deploy that began in the range, and each node that got its catalog or failed to compile under it.
--
-- Group: deploys
-- | environment | String | The deploy's environment
-- | code_commit | String | Its commit
-- | first_seen | DateTime | When it began
-- | certname | String | The node
-- | got_at | Nullable(DateTime) | When its first run with that catalog started. Null if it never got one
-- | compiler | String | That run's compiler
-- | changed | Bool | One of those runs made an intended change
-- | broken | Bool | The deploy [broke](deploys.md#what-a-deploy-did) it
-- | new_problems | Array(String) | The ids of the errors that it got, and did not have before
-- | cured_problems | Array(String) | Those of the errors that it had before, and in no run under the deploy, one of which was whole

WITH
    {{template "deploy_grace"}} AS grace,
    {{template "all_deploys"}} AS history,
    arrayFilter(d -> d.3 >= {since:DateTime('UTC')} AND d.3 < {until:DateTime('UTC')}, history) AS wanted,
    arrayMin(wanted.3) - 3 * 86400 AS read_from, arrayMax(wanted.4) + 86400 AS read_until,
    arrayFilter(d -> d.4 >= read_from AND has(wanted.1, d.1), history) AS near,
    -- A number for each deploy, by which a run finds its own without a join.
    arraySort(arrayPushFront(arrayMap(d -> bitXor(bitShiftLeft(cityHash64(d.1), 32), toUInt64(d.3)), near), 0)) AS epochs,
    -- A stint is a node's fresh catalogs of one commit under one deploy, or else one failed compile.
    stints AS
    (
        SELECT
            certname, catalog_source = 'server' AS fresh, environment, if(fresh, code_commit, '') AS commit,
            if(fresh, roundDown(bitXor(bitShiftLeft(cityHash64(environment), 32), toUInt64({{template "dated_second"}} AS at)), epochs), toUInt64(at)) AS epoch,
            min(at) AS first_at, max(at) AS last_at, argMin(compiler, at) AS first_compiler,
            max(fresh AND status != 'unchanged' AND {{template "has_intended_change"}}) AS changes,
            groupUniqArrayArray(if(fresh, error_keys, arraySlice(error_keys, 1, 1)) AS keys) AS errors,
            -- A run with unlisted errors ends its listed ones with one that stands for them.
            groupUniqArrayArray(if(fresh, unlisted_error_keys, []) AS more_keys) AS unlisted, maxIf(error_keys[-1], notEmpty(more_keys)) AS stand_in,
            max(fresh AND NOT ifNull(noop, false) AND (status = 'failed' OR 2 * ifNull(resources_skipped, 0) <= ifNull(resources_total, 0)) AS whole) AS tried,
            argMax(keys, toUInt64(at) + 4294967296 * whole AS rank) AS last_errors, argMax(more_keys, rank) AS last_unlisted
        FROM stored_runs FINAL
        WHERE notEmpty(wanted) AND started_second >= toDateTime(greatest(read_from, 0), 'UTC') AND started_second < toDateTime(least(read_until, 4294967295), 'UTC')
          AND (fresh OR catalog_source != 'local' AND notEmpty(error_keys) AND {{template "is_error_of_code"}}) AND NOT {{template "is_preview"}}
        GROUP BY certname, fresh, environment, commit, epoch
    ),
    placed AS
    (
        SELECT
            toString(s.certname) AS certname, fresh, toString(commit) AS commit, first_at, toInt64(first_at) AS began, first_compiler, changes, errors, unlisted, stand_in, tried,
            anyLastIf((toString(s.environment), commit), fresh) OVER earlier AS served,
            anyLastIf(last_errors, tried) OVER earlier AS tried_errors, anyLast(last_errors) OVER earlier AS previous_errors,
            arrayConcat(anyLastIf(last_unlisted, tried) OVER earlier, anyLast(last_unlisted) OVER earlier) AS known_unlisted,
            anyLastIf((commit, began), fresh) OVER later AS next_served, max(last_at) OVER later AS ran_until,
            -- A run without a fresh catalog can report another environment than its node's.
            if(fresh OR served.1 = '', toString(s.environment), served.1) AS environment
        FROM stints AS s
        WINDOW earlier AS (PARTITION BY s.certname ORDER BY first_at ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
            later AS (PARTITION BY s.certname ORDER BY first_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ),
    attributed AS
    (
        SELECT
            p.*, arrayConcat(tried_errors, previous_errors) AS known_errors, served.1 != '' OR notEmpty(previous_errors) AS ran_before,
            -- A node can fail on new code before any catalog has carried it. That shows once it has run on, and never got that catalog.
            if(NOT fresh AND served.2 = d.code_commit AND d.displaced - began <= grace AND toInt64(ran_until) >= d.displaced
                    AND next_served.1 != d.next_commit AND next_served.2 NOT BETWEEN 1 AND d.displaced - 1,
                (d.next_commit, d.displaced), (d.code_commit, d.since)) AS deploy
        FROM placed AS p
        ASOF JOIN (
            -- A fresh catalog names its commit. A failed compile names none, and takes the deploy that was current.
            SELECT one.1 AS environment, one.2 AS code_commit, one.3 AS since, one.4 AS displaced, one.5 AS next_commit, arrayJoin([one.2, 'failed']) AS named
            FROM (SELECT arrayJoin(arrayFilter(d -> has(wanted.1, d.1), history)) AS one)) AS d
        ON p.environment = d.environment AND if(p.fresh, p.commit, 'failed') = d.named AND p.began >= d.since
    ),
    -- A commit that is deployed again is not held against its own errors.
    compared AS
    (
        SELECT *, anyLastIf((arrayConcat(known_errors, known_unlisted), ran_before), is_new) OVER (PARTITION BY certname ORDER BY first_at ROWS UNBOUNDED PRECEDING) AS baseline
        FROM (SELECT *, deploy.1 != lagInFrame(deploy.1) OVER (PARTITION BY certname ORDER BY first_at ROWS 1 PRECEDING) AS is_new FROM attributed)
    )
SELECT
    environment, code_commit, toDateTime(since, 'UTC') AS first_seen, certname, got_at, compiler, changed, toBool(notEmpty(gained)) AS broken,
    arrayMap(key -> {{template "problem_id" "cityHash64(key, false)"}}, gained) AS new_problems,
    arrayMap(key -> {{template "problem_id" "cityHash64(key, false)"}}, lost) AS cured_problems
FROM (
    WITH argMin(baseline, first_at) AS before, groupUniqArrayArray(errors) AS during, groupUniqArrayArray(unlisted) AS during_unlisted,
        if(empty(arrayExcept(during_unlisted, arrayConcat(before.1, during))), [], [max(stand_in)]) AS gained_unlisted
    SELECT
        environment, deploy.1 AS code_commit, deploy.2 AS since, certname, minOrNullIf(first_at, fresh) AS got_at,
        toString(argMinIf(first_compiler, first_at, fresh)) AS compiler, toBool(max(changes)) AS changed,
        if(before.2, arraySort(arrayUnion(arrayExcept(during, before.1), gained_unlisted)), []) AS gained,
        if(max(tried), arraySort(arrayDistinct(arrayExcept(argMin(known_errors, first_at), arrayConcat(during, during_unlisted)))), []) AS lost
    FROM compared
    WHERE since >= {since:DateTime('UTC')} AND since < {until:DateTime('UTC')}
    GROUP BY environment, code_commit, since, certname)
