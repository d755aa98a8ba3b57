-- Writes the rows of some half hours again. One that has lost all its runs gets a row of zeros.
INSERT INTO stored_half_hours
WITH
    [{{range $i, $time := .Times}}{{if $i}}, {{end}}{{.}}{{end}}] AS times,
    toStartOfInterval({{template "dated_second"}}, INTERVAL 30 MINUTE) AS half_hour,
    started_second >= {since:DateTime('UTC')} {{if .AreOver}}AND {{template "maybe_before" "{until:DateTime('UTC')}"}} {{end}}AND half_hour IN times AS wanted,
    wanted AND NOT {{template "is_preview"}} AS counted
SELECT
    time, now64(6), runs, fallback_runs, harmful_runs, node_definition, cached_catalog, server_failover, environment_missing, by_worst,
    failed, changed, unchanged, commits, problems, early_runs, timed_runs, run_seconds, run_times
FROM (SELECT toDateTime(arrayJoin(times), 'UTC') AS time) AS asked
LEFT JOIN (
    SELECT half_hour AS time, {{template "run_counts"}}, countIf({{template "clock_ahead"}}) AS early_runs
    FROM stored_runs FINAL WHERE counted GROUP BY time) AS counts USING (time)
LEFT JOIN (
    SELECT time, groupArrayArray(arrayMap(one -> (environment, compiler, one.2, one.1, {{runID "(one.3).1" "(one.3).2" "(one.3).3"}}), kept)) AS commits
    FROM (
        -- The first of each minute, and of each streak of one commit.
        WITH arraySort(groupArray((second, code_commit, first))) AS seconds
        SELECT time, environment, compiler, arrayFilter((one, before) -> one.2 != before.2 OR toStartOfMinute(one.1) != toStartOfMinute(before.1), seconds, arrayShiftRight(seconds, 1)) AS kept
        FROM (
            SELECT half_hour AS time, environment, compiler, toString(r.code_commit) AS code_commit, {{template "dated_second"}} AS second,
                min((started_second, transaction_hash, toString(certname))) AS first
            FROM stored_runs AS r FINAL WHERE counted AND catalog_source = 'server' AND r.code_commit != ''
            GROUP BY time, environment, compiler, code_commit, second)
        GROUP BY time, environment, compiler)
    GROUP BY time) AS served USING (time)
LEFT JOIN (
    SELECT time, groupArray((environment, compiler, runs, seconds, timings)) AS run_times
    FROM (
        SELECT half_hour AS time, {{template "time_sums"}}
        FROM stored_runs AS r FINAL WHERE counted AND duration_seconds IS NOT NULL GROUP BY time, environment, compiler)
    GROUP BY time) AS timed USING (time)
LEFT JOIN (
    SELECT time, groupArray((problem, first, last, runs, churn_runs, churn_seconds)) AS problems
    FROM (
        SELECT half_hour AS time, problem, min({{template "dated_at"}}) AS first, max({{template "dated_at"}}) AS last, {{template "problem_counts"}}
        FROM stored_findings FINAL WHERE wanted AND holds
        GROUP BY time, problem)
    GROUP BY time) AS seen USING (time)
