-- A row for each node, with what became of it in a [change window](dashboard.md#change-window). `commit = ''` takes any code.
--
-- Group: nodes
-- | certname | String | The node
-- | outcome | String | `in_time`, `late_for_churn`, `late`, `fell_back`, `failed`, `noop`, `other_code`, `unknown` or `never_ran`
-- | run_id | String | The run that decided it, or empty
-- | runs | UInt64 | Its runs that started in the window
-- | applied_at | Nullable(DateTime64(3)) | When it first finished applying the change, up to a week after the window
-- | churn_seconds | Nullable(Float64) | What that run lost to churn
-- | findings | Array(String) | That run's kinds, without a harmless fallback
-- | environment | String | The node's, as it is now
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now

-- A node is judged by the best of its runs that started in the window. One that
-- missed it may have caught up within the following week.
WITH
    ['in_time', 'late_for_churn', 'late', 'fell_back', 'failed', 'noop', 'other_code', 'unknown', 'never_ran'] AS outcomes,
    judged AS
    (
        SELECT
            certname, run_id, toIntervalMillisecond(toInt64(1000 * ifNull(duration_seconds, 0))) AS took,
            -- A run from the future is taken to have ended when it arrived.
            if({{template "clock_ahead"}}, toDateTime64(received_at, 3, 'UTC') - took, started_at) AS began_at,
            began_at < {until:DateTime('UTC')} AS inside, began_at + took AS ended_at,
            coalesce(found.lost, r.churn_seconds) AS lost_seconds, found.kinds AS kinds,
            multiIf(
                fallback_impact IN ('no_fresh_catalog', 'wrong_environment'), 'fell_back',
                status = 'failed' OR ifNull(resources_failed, 0) > 0, 'failed',
                ifNull(noop, false), 'noop',
                catalog_source = 'cache' OR {commit:String} != '' AND code_commit NOT IN ('', lower(left({commit:String}, 7))), 'other_code',
                status = 'unknown' OR catalog_source NOT IN ('server', 'local') OR {commit:String} != '' AND code_commit = '', 'unknown',
                ended_at <= {until:DateTime('UTC')}, 'in_time',
                ended_at - toIntervalMillisecond(toInt64(1000 * ifNull(lost_seconds, 0))) <= {until:DateTime('UTC')}, 'late_for_churn',
                'late') AS verdict,
            verdict IN ('in_time', 'late_for_churn', 'late') AS applied,
            -- Of the runs that applied it the first counts, and of the others the last.
            if(applied, (indexOf(outcomes, verdict), toUnixTimestamp64Milli(began_at)), (4, -toUnixTimestamp64Milli(began_at))) AS rank
        FROM runs AS r
        LEFT JOIN (
            SELECT run_id, max(churn_seconds) AS lost, arraySort(groupUniqArray(kind)) AS kinds FROM run_problems
            WHERE kind != 'error' AND impact != 'none' AND started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
            GROUP BY run_id) AS found USING (run_id)
        WHERE started_second >= {since:DateTime('UTC')}
          AND (toInt64(started_second) < toInt64({until:DateTime('UTC')}) + 7 * 86400 OR started_second > now())
          AND began_at >= {since:DateTime('UTC')}
          AND (catalog_source != 'local' OR certname IN (SELECT certname FROM stored_nodes FINAL WHERE masterless))
    ),
    by_node AS
    (
        SELECT
            certname, countIf(inside) AS window_runs,
            argMinIf(verdict, rank, inside) AS best, argMinIf(j.run_id, rank, inside) AS run_id,
            argMinIf(tuple(lost_seconds), rank, inside).1 AS churn_seconds, argMinIf(kinds, rank, inside) AS findings,
            minOrNullIf(ended_at, applied) AS applied_at
        FROM judged AS j
        GROUP BY certname
    )
SELECT
    certname, if(window_runs = 0, 'never_ran', best) AS outcome, run_id, window_runs AS runs, applied_at, churn_seconds, findings,
    environment, labels
FROM nodes
LEFT JOIN by_node USING (certname)
-- Left out are the nodes that were not there yet, and those that were gone for good.
WHERE first_run_at < {until:DateTime('UTC')} AND NOT ((retired OR short_lived) AND last_run_at < {since:DateTime('UTC')})
