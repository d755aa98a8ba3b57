-- A row for each run for which the server found a variable in Hiera empty, or would not have said so again. Each of its workers says that only once
-- until the server restarts. So a node keeps the finding until it is compiled without the warning before any worker has given it, or until it has that fact.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | variables | Array(String) | Those that are empty
-- | warned_run_id | String | The last run for which the server said so. It is empty if the report of that never came

{{define "kind"}}empty_interpolation{{end}}
{{define "detail"}}arrayStringConcat(variables, ', '){{end}}
{{define "subjects"}}arraySlice(variables, 1, 20){{end}}
{{define "other_run_id"}}if(warned_run_id = run_id, '', warned_run_id){{end}}
{{define "suspect"}}certname IN (SELECT certname FROM stored_variables WHERE notEmpty(empty_variables)){{end}}
{{define "reach_days"}}1{{end}}

WITH
    assumeNotNull((SELECT arraySort(groupArray((logged_at, compiler))) FROM stored_variables WHERE restarted)) AS restarts,
    silences AS
    (
        SELECT variable, groupArray((began, ended)) AS silent
        FROM (
            SELECT variable, min(logged_at) AS began, arrayFirstOrNull(restart -> restart.1 > logged_at AND (restart.2 = compiler OR restart.2 = '' OR compiler = ''), restarts).1 AS ended
            FROM stored_variables FINAL ARRAY JOIN empty_variables AS variable
            GROUP BY variable, ended)
        GROUP BY variable
    ),
    marks AS
    (
        SELECT
            certname, variable,
            groupArrayIf((if(run_key = 0, logged_at, run_started_at) AS time, run_key, if(environment = '', run_environment, environment)), has(empty_variables, variable)) AS warned,
            groupArrayIf(time, has(set_variables, variable)) AS set_at
        FROM ({{template "with_runs" (print "SELECT * FROM stored_variables FINAL WHERE certname != ''" (or (and .ForJudge " AND certname IN judged_nodes") ""))}})
        ARRAY JOIN arrayConcat(empty_variables, set_variables) AS variable
        GROUP BY certname, variable
    ),
    history AS
    (
        SELECT
            run_id, certname, started_at, started_second, variable, fresh, has_own,
            arrayMax(arrayFilter(mark -> mark.1 <= started_at AND (mark.3 = '' OR mark.3 = environment), warned)) AS last_warned,
            arrayExists(mark -> mark.2 = own_key, warned) AS warned_of,
            fresh AND NOT warned_of AND NOT arrayExists(spell -> spell.1 <= ended_at + 1 AND ifNull(spell.2 >= dated_at, true), silent) AS proves,
            greatest(maxIf(started_at, proves) OVER so_far, arrayMax(arrayFilter(time -> time <= started_at, set_at))) AS last_set
        FROM (
            SELECT
                run_id, CAST(certname AS String) AS certname, started_at, started_second, toString(environment) AS environment,
                {{template "dated_at"}} AS dated_at, {{template "ended_at"}} AS ended_at, toUInt64(started_second) * 4294967296 + transaction_hash AS own_key,
                catalog_source = 'server' AS fresh, has(findings, 'empty_interpolation') AS has_own
            FROM stored_runs FINAL
            WHERE started_second >= assumeNotNull((SELECT toDateTime(min(logged_at)) FROM stored_variables WHERE notEmpty(empty_variables) {{template "and_judged" .}})) - INTERVAL 1 DAY
              AND started_second < {until:DateTime('UTC')} AND {{template "suspect"}} {{template "and_judged" .}} AND NOT {{template "is_preview"}}) AS r
        JOIN (SELECT * FROM marks JOIN silences USING (variable)) AS m USING (certname)
        WINDOW so_far AS (PARTITION BY certname, variable, environment ORDER BY started_at ROWS UNBOUNDED PRECEDING)
    )
SELECT
    run_id, certname, started_at, arraySort(groupArray(variable)) AS variables,
    if(max(last_warned).2 = 0, '', {{template "id_of_key" "max(last_warned).2"}}) AS warned_run_id
FROM history
WHERE started_second >= {since:DateTime('UTC')} AND NOT has_own AND (warned_of OR fresh AND last_warned.1 > last_set)
GROUP BY run_id, certname, started_at
