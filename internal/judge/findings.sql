-- Brings the compared findings of the runs between two times up to date, and writes only
-- what has changed. A finding that another one of its run explains takes that one's
-- cause, so that a 403 with its churn and flapping is one problem.
INSERT INTO stored_findings (
    certname, started_second, transaction_hash, kind, subject, version, compared, holds,
    stored_at, started_at, ended_at, received_at, environment, cause, message, detail, seconds, other_run_id, puppet_version, compiler, code_commit)
WITH
    own AS
    (
        SELECT
            run_id,
            argMinIf((cause, message), (subject != 'node_definition', subject), kind = 'fallback' AND impact != 'none') AS fallback,
            minIf((cause, message), subject = 'server_failover') AS failover,
            groupArrayIf((cause, message, subject), kind = 'error') AS errors,
            max(kind = 'empty_catalog') AS emptied
        FROM run_problems
        WHERE started_second >= toDateTime(SINCE, 'UTC') - INTERVAL 7 DAY AND started_second < UNTIL AND kind IN ('fallback', 'error', 'empty_catalog')
        GROUP BY run_id
    ),
    explained AS
    (
        SELECT
            certname, toDateTime(started_at, 'UTC') AS started_second, reinterpretAsUInt32(reverse(unhex(substring(c.run_id, 18, 8)))) AS transaction_hash,
            kind, detail, churn_seconds AS seconds, other_run_id, about,
            if(kind = 'changes_every_run', about, '') AS subject,
            arrayFirst(e -> if(kind = 'cohort_failure', e.3 = about, e.1 != 'resource'), errors) AS error,
            -- The run that loses the plugins comes before the first that is seen to flap.
            anyIf(about, kind = 'flapping') OVER (
                PARTITION BY certname ORDER BY started_at RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS flaps_next,
            maxIf(about, kind = 'flapping') OVER (PARTITION BY c.run_id) AS flapped,
            multiIf(
                kind IN ('plugin_churn', 'flapping') AND fallback.1 != '', fallback,
                kind = 'plugin_churn' AND flapped != '', ('flapping', flapped),
                kind = 'plugin_churn' AND detail = 'across runs' AND failover.1 != '', failover,
                kind = 'plugin_churn' AND detail = 'across runs' AND flaps_next != '', ('flapping', flaps_next),
                kind IN ('cohort_failure', 'first_run_failure', 'stale_catalog') AND error.1 != '', (error.1, error.2),
                kind = 'stale_catalog' AND fallback.1 != '', fallback,
                kind = 'resource_collapse' AND emptied, ('empty_catalog', ''),
                (kind, about)) AS problem
        FROM compared_findings(since = SINCE, until = BEYOND) AS c
        -- A run that puts plugins back is explained by the one that lost them.
        LEFT JOIN own ON own.run_id = if(kind = 'plugin_churn' AND other_run_id != '', other_run_id, c.run_id)
        ARRAY JOIN subjects AS about
    ),
    both AS
    (
        SELECT
            certname, started_second, transaction_hash, kind, subject, true AS found_now,
            (started_at, ended_at, received_at, toString(environment), problem.1, problem.2, detail, seconds, other_run_id,
                toString(puppet_version), if(catalog_source = 'cache', '', toString(compiler)),
                if(catalog_source = 'cache', '', toString(code_commit))) AS content
        FROM (SELECT * FROM runs WHERE started_second >= SINCE AND started_second < UNTIL) AS r
        JOIN explained USING (certname, started_second, transaction_hash)
        UNION ALL
        SELECT
            toString(certname), started_second, transaction_hash, toString(kind), subject, false,
            (started_at, ended_at, received_at, toString(environment), toString(cause), message, detail, seconds, other_run_id,
                toString(puppet_version), toString(compiler), toString(code_commit))
        FROM stored_findings FINAL
        WHERE started_second >= SINCE AND started_second < UNTIL AND compared AND holds
    )
SELECT
    certname, started_second, transaction_hash, kind, subject, toUnixTimestamp64Micro(now64(6)), true, max(found_now), STORED,
    untuple(argMax(content, found_now))
FROM both
GROUP BY certname, started_second, transaction_hash, kind, subject
HAVING count() = 1 OR min(toString(content)) != max(toString(content))
