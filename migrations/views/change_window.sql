-- A row for each node, with what became of it in a [change window](dashboard.md#change-window). `commit = ''` takes any code.
--
-- Group: nodes
-- | certname | String | The node
-- | outcome | String | `in_time`, `late_for_churn`, `late`, `fell_back`, `failed`, `partial`, `noop`, `other_code`, `unknown` or `never_ran`
-- | run_id | String | The run that decided it, or empty
-- | runs | UInt64 | Its runs that started in the window, without previews
-- | applied_at | Nullable(DateTime64(3)) | When it finished applying the change to stay, up to a week before or after the window
-- | churn_seconds | Nullable(Float64) | What that run lost to churn
-- | findings | Array(String) | That run's kinds, without a harmless fallback
-- | environment | String | The node's at the end of the window
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | environments | Array(String) | All that were the node's during the window
-- | wrong_clock | Bool | Its runs are timed by their arrival

WITH
    {since:DateTime('UTC')} AS opens, {until:DateTime('UTC')} AS closes, lower(left({commit:String}, 7)) AS wanted,
    started_second >= opens - INTERVAL 7 DAY AND started_second < closes AS that_week,
    (SELECT minMap(map(toString(code_commit), started_second)) FROM stored_runs WHERE that_week AND wanted != '' AND catalog_source != 'cache' AND NOT ifNull(noop, false)) AS appeared,
    -- A node can have applied the commit before the window.
    if(wanted != '' AND mapContains(appeared, wanted), least(appeared[wanted], opens), opens) AS looked_from,
    -- What each node was like before the window, and which commits it has had.
    habits AS
    (
        SELECT
            toString(certname) AS certname,
            toString(argMaxIf(environment, started_second, started_second < opens AND environment != '')) AS environment_before,
            quantileExactLowIf(ifNull(resources_skipped, 0), started_second < opens AND status != 'failed') AS usually_skipped,
            minMapIf(map(toString(code_commit), started_second), wanted != '') AS first_had,
            groupUniqArrayIf(toString(environment), wanted != '' AND code_commit = wanted) AS had_it_in
        FROM (SELECT * FROM stored_runs WHERE that_week AND catalog_source = 'server' AND NOT {{template "is_preview"}})
        GROUP BY certname
    ),
    judged AS
    (
        SELECT
            certname, run_id, environment, catalog_source = 'server' AND environment != '' AS fresh,
            catalog_source != 'local' OR masterless AS counts,
            toIntervalMillisecond(toInt64(1000 * ifNull(duration_seconds, 0))) AS took,
            -- As for the node's last run, one that a wrong clock has dated is taken to have ended when it arrived.
            clock_ahead OR ifNull(abs(toInt64(started_second) + ifNull(duration_seconds, 0) - toInt64(received_at) - clock_skew_seconds) < {{clockTolerance}}, false) AS misdated,
            if(misdated, toDateTime64(received_at, 3, 'UTC') - took, started_at) AS began_at, began_at + took AS ended_at,
            began_at >= opens AND began_at < closes AS inside,
            coalesce(found.lost, r.churn_seconds) AS lost_seconds, found.kinds AS kinds,
            wanted != '' AND code_commit NOT IN ('', wanted) AS has_other_commit,
            multiIf(
                fallback_impact IN ('no_fresh_catalog', 'wrong_environment'), 'fell_back',
                status = 'failed' OR ifNull(resources_failed, 0) > 0, 'failed',
                ifNull(noop, false), 'noop',
                catalog_source = 'cache' OR has_other_commit, 'other_code',
                status = 'unknown' OR catalog_source NOT IN ('server', 'local') OR wanted != '' AND code_commit = '', 'unknown',
                {{template "is_partial"}} OR {{template "lacks_refresh" "looked_from"}}, 'partial',
                ended_at <= closes, 'in_time',
                ended_at - toIntervalMillisecond(toInt64(1000 * ifNull(lost_seconds, 0))) <= closes, 'late_for_churn',
                'late') AS verdict,
            counts AND verdict IN ('in_time', 'late_for_churn', 'late') AS applied,
            has_other_commit AND catalog_source != 'cache' AND appeared[code_commit] > appeared[wanted] AND first_had[code_commit] >= first_had[wanted]
                AND has(had_it_in, environment) AS moved_on,
            counts AND began_at < closes AND NOT moved_on AND (verdict IN ('fell_back', 'failed') OR verdict = 'other_code' AND has_other_commit) AS undoes
        FROM runs AS r
        LEFT JOIN (
            SELECT run_id, max(churn_seconds) AS lost, arraySort(groupUniqArray(kind)) AS kinds FROM run_problems
            WHERE kind != 'error' AND impact != 'none' AND started_second >= looked_from AND started_second < closes
            GROUP BY run_id) AS found USING (run_id)
        LEFT JOIN habits USING (certname)
        LEFT JOIN (SELECT certname, masterless, clock_skew_seconds FROM stored_nodes FINAL WHERE masterless OR clock_skew_seconds IS NOT NULL) AS odd USING (certname)
        WHERE (started_second >= looked_from AND (toInt64(started_second) < toInt64(closes) + 7 * 86400 OR started_second > now())
                OR (r.certname, toDate(started_second)) IN (
                    SELECT certname, toDate(arrayJoin(range(toInt64(looked_from), least(toInt64(closes) + 8 * 86400, toInt64(now()) + 86400), 86400)) + assumeNotNull(clock_skew_seconds))
                    FROM stored_nodes FINAL WHERE clock_skew_seconds < 0))
          AND began_at >= looked_from AND NOT preview
    ),
    -- A node has taken the change with the first run that applied it, unless a later one in the window undid that.
    ranked AS
    (
        SELECT
            *, applied AND began_at > maxIf(began_at, undoes) OVER (PARTITION BY certname) AS stays,
            began_at < closes AND (stays OR inside AND counts) AS can_decide,
            if(stays, (0, toUnixTimestamp64Milli(began_at)), (if(undoes, 1, 2), -toUnixTimestamp64Milli(began_at))) AS rank
        FROM judged
    ),
    by_node AS
    (
        SELECT
            certname, countIf(inside) AS window_runs, toBool(max(misdated)) AS wrong_clock,
            argMinIf(verdict, rank, can_decide) AS decided, argMinIf(j.run_id, rank, can_decide) AS run_id,
            argMinIf(tuple(lost_seconds), rank, can_decide).1 AS churn_seconds, argMinIf(kinds, rank, can_decide) AS findings,
            minOrNullIf(ended_at, stays) AS applied_at,
            arrayMap(run -> run.2, arraySort(groupArrayIf((began_at, toString(environment)), inside AND fresh))) AS visited
        FROM ranked AS j
        GROUP BY certname
    )
SELECT
    certname, if(decided = '', 'never_ran', decided) AS outcome, run_id, window_runs AS runs, applied_at, churn_seconds, findings,
    multiIf(notEmpty(visited), visited[-1], environment_before != '', environment_before, n.environment) AS environment, labels,
    arraySort(arrayDistinct(arrayFilter(name -> name != '', arrayConcat(visited, [environment_before, environment])))) AS environments, wrong_clock
FROM nodes AS n
LEFT JOIN by_node USING (certname)
LEFT JOIN habits USING (certname)
-- Left out are the nodes that were not there yet, and those that were gone for good.
WHERE first_run_at < closes AND NOT ((retired OR short_lived) AND last_run_at < opens)
