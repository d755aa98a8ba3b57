-- Sums up some nodes, from their runs since the day SINCE and what is already known of those before it.
-- docs/nodes.md gives the rules in words.
INSERT INTO stored_nodes
WITH
    300 AS tolerance,
    NAMES AS names,
    (SELECT groupArray(date) FROM (SELECT toDate(started_second) AS date FROM stored_runs GROUP BY date HAVING count() > 0)) AS stored_days,
    arrivals AS
    (
        SELECT
            toString(certname) AS certname,
            -- Arrival and end in one number, inverted, since only the smallest numbers can be picked quickly.
            arrayMap(packed -> bitNot(packed), groupArraySorted(2)(bitNot(
                bitShiftLeft(toUInt64(received_at), 32) + toUInt32(started_second) + toUInt32(ifNull(duration_seconds, 0))))) AS newest,
            arrayMap(packed -> toInt64(bitShiftRight(packed, 32)), newest) AS arrived,
            arrayMap((packed, arrival) -> toInt64(bitAnd(packed, 0xffffffff)) - arrival, newest, arrived) AS leads,
            maxIf(received_at, started_second <= received_at + tolerance) AS last_credible_arrival,
            max(received_at) AS last_arrival, max(started_second) AS last_start,
            minIf(started_second, catalog_source IN ('server', 'cache')) AS first_agent_catalog,
            maxIf(started_second, catalog_source IN ('server', 'cache')) AS last_agent_catalog,
            sumMap([toDate(started_second)], [toUInt32(1)]) AS day_counts
        FROM stored_runs AS s FINAL
        PREWHERE s.certname IN names AND started_second >= toDateTime(SINCE, 'UTC')
        GROUP BY certname
    ),
    -- A clock that is ahead shows in one run. One that is behind looks like a late delivery,
    -- unless a heartbeat tells, or two runs that arrive apart are late by the same amount.
    clocks AS
    (
        SELECT
            certname, last_credible_arrival, last_arrival, last_start, first_agent_catalog, last_agent_catalog, day_counts,
            arrayMin(arrayMap((lead, arrival) -> lead + arrival, leads, arrived)) AS end_of_last_two,
            multiIf(
                leads[1] > tolerance, leads[1],
                toInt64(beat.received_at) >= arrived[1] - 3600, if(abs(sent_at - beat.received_at) > tolerance, sent_at - beat.received_at, NULL),
                leads[1] < -3 * tolerance AND abs(leads[1] - leads[2]) <= 60 AND arrived[1] - arrived[2] >= 180, leads[1],
                NULL) AS skew
        FROM arrivals
        LEFT JOIN (SELECT * FROM stored_heartbeats FINAL) AS beat USING (certname)
    ),
    timed AS
    (
        SELECT
            certname, started_second, started_at, transaction_hash, received_at, environment, status, cause, puppet_version, compiler, code_commit, catalog_source,
            skew, last_arrival, last_start, day_counts, end_of_last_two, ifNull(duration_seconds, 0) AS seconds,
            started_second > received_at + tolerance AS ahead,
            ahead OR ifNull(abs(started_second - received_at + seconds - skew) < tolerance, false) AS misdated,
            if(misdated, toInt64((toInt64(received_at) - seconds) * 1000), toUnixTimestamp64Milli(started_at)) AS at,
            -- A run from the future gives way to the first credible one that arrives.
            bitShiftLeft(toUInt64(NOT ahead OR received_at > last_credible_arrival), 60) + toUInt64(at) * 65536 + transaction_hash % 65536 AS recency,
            catalog_source IN ('server', 'local') AS fresh,
            catalog_source = if(toUInt32(last_agent_catalog) > 0, 'server', 'local') AND status != 'failed' AND environment != '' AND puppet_version != '' AS sound
        FROM (
            SELECT toString(certname) AS certname, started_second, started_at, transaction_hash, received_at, duration_seconds,
                environment, status, cause, puppet_version, compiler, code_commit, catalog_source
            FROM stored_runs AS s FINAL PREWHERE s.certname IN names AND started_second >= toDateTime(SINCE, 'UTC')) AS r
        LEFT JOIN clocks USING (certname)
        -- On a node that has an agent, a "puppet apply" proves nothing about it.
        WHERE catalog_source != 'local' OR started_second NOT BETWEEN first_agent_catalog AND last_agent_catalog + INTERVAL 7 DAY
    ),
    summed AS
    (
        SELECT
            certname,
            -- A failed fallback reports the configured environment, so a fresh catalog's counts for more.
            argMax(t.environment, recency + bitShiftLeft(toUInt64(if(t.environment = '', 0, 1 + fresh + (catalog_source = 'server'))), 61)) AS environment,
            argMax(t.status, recency) AS status,
            argMax(t.cause, recency) AS cause,
            argMaxIf(t.puppet_version, recency, t.puppet_version != '') AS puppet_version,
            argMaxIf(t.compiler, recency, fresh) AS compiler,
            argMaxIf(t.code_commit, recency, fresh) AS code_commit,
            concat(formatDateTime(argMax(started_second, recency), '%Y%m%dT%H%i%SZ'), '-',
                leftPad(lower(hex(argMax(transaction_hash, recency))), 8, '0'), '-', certname) AS last_run_id,
            fromUnixTimestamp64Milli(min(at), 'UTC') AS first_read_at,
            fromUnixTimestamp64Milli(argMax(at, recency), 'UTC') AS last_run_at,
            fromUnixTimestamp64Milli(maxOrNullIf(at, fresh), 'UTC') AS last_fresh_catalog_at,
            -- A clock that jumps during a run gives it any length.
            toDateTime(max(least(at / 1000 + seconds, toFloat64(received_at + tolerance))), 'UTC') AS last_ended_at,
            any(last_arrival) AS last_received_at,
            any(last_start) AS latest_second,
            any(day_counts) AS read_counts,
            argMaxIf(catalog_source = 'local', recency, fresh) AS masterless,
            arrayCount(failure -> failure > maxIf(recency, t.status != 'failed'), groupArrayIf(recency, t.status = 'failed')) AS failures_in_a_row,
            -- The upper quartile, so that a burst of runs by hand sets no standard.
            -- Nor do the quick runs of a node that is being built: until it has had more, Puppet's default holds.
            multiIf(count() < 3, NULL, count() < 10 AND (arrayReduce('quantileExactOrNull(0.75)',
                arrayFilter(gap -> gap > 0, arrayDifference(groupArraySorted(25)(-intDiv(at, 1000))))) AS upper_gap) < 240,
                1800, upper_gap) AS usual_interval_seconds,
            -- By the node's own clock, as its findings are.
            fromUnixTimestamp64Milli(-groupArraySortedIf(2)(
                -if(ahead, toInt64(received_at) * 1000, toUnixTimestamp64Milli(started_at)), fresh)[2], 'UTC') AS cleared_before,
            any(skew) AS clock_skew_seconds,
            -- All of the above follows from the last 25 runs, the last two that were sound, and the last two to arrive.
            toDate(toDateTime(if(clock_skew_seconds IS NOT NULL, 0, least(
                -groupArraySortedIf(25)(-toInt64(started_second), NOT ahead)[25],
                -groupArraySortedIf(2)(-toInt64(started_second), sound AND NOT ahead)[2],
                greatest(any(end_of_last_two) - 21600, 0))), 'UTC')) AS settled_before
        FROM timed AS t
        GROUP BY certname
    ),
    last_findings AS
    (
        SELECT toString(certname) AS certname, groupArray((kind, cause, impact, message, latest)) AS found
        FROM (
            -- A run from the future must not keep its finding active until then.
            SELECT certname, kind, cause, impact, message, max(if(started_second > received_at + tolerance, toDateTime64(received_at, 3, 'UTC'), started_at)) AS latest
            FROM stored_findings FINAL
            PREWHERE certname IN names AND started_second >= toDateTime(SINCE, 'UTC') AND kind != 'error'
            WHERE holds
            GROUP BY certname, kind, cause, impact, message)
        GROUP BY certname
    ),
    before AS
    (
        SELECT certname, first_run_at AS known_first, mapFilter((day, count) -> has(stored_days, day) AND day < toDate(SINCE), runs_by_day) AS earlier_counts
        FROM stored_nodes FINAL WHERE certname IN names
    )
SELECT
    certname, now64(6), environment, status, cause, puppet_version, compiler, code_commit, last_run_id,
    -- Where the retention has taken the first run, the start of the next one's day stands in.
    multiIf(empty(earlier_counts), first_read_at, has(stored_days, toDate(known_first)), known_first, toDateTime64(arrayMin(mapKeys(earlier_counts)), 3, 'UTC')),
    last_run_at, last_fresh_catalog_at, last_ended_at, last_received_at, latest_second,
    arraySum(mapValues(runs_by_day)), masterless, failures_in_a_row, usual_interval_seconds, cleared_before, clock_skew_seconds, labels,
    arraySort(arrayMap(f -> (f.1, f.2, f.3, f.4), arrayFilter(f -> f.5 >= cleared_before, found))),
    settled_before, mapConcat(earlier_counts, CAST(read_counts AS Map(Date, UInt32))) AS runs_by_day
FROM summed
LEFT JOIN last_findings USING (certname)
LEFT JOIN before USING (certname)
LEFT JOIN (SELECT certname, labels FROM node_labels WHERE certname IN names) AS labelled USING (certname)
