-- When some nodes had each of their findings and errors. The words are those of the last time, as in rules/standing.sql.
WITH {{template "dated_at"}} AS dated_at
SELECT
    certname, kind, impact, problem, argMax(f.cause, dated_at) AS cause, any(f.reason) AS reason, argMax(f.message, dated_at) AS message,
    arraySort(groupArray(toUnixTimestamp64Milli(dated_at))) AS times
FROM stored_findings AS f FINAL
PREWHERE certname IN {{list .}} AND started_second >= {since:DateTime('UTC')}
WHERE holds
GROUP BY certname, kind, impact, problem
ORDER BY certname, kind, cause, impact, message
