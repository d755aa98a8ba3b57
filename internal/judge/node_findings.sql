-- When some nodes last had each of their findings.
SELECT certname, kind, cause, impact, message, max({{template "dated_at"}}) AS latest
FROM stored_findings FINAL
PREWHERE certname IN {{list .}} AND started_second >= {since:DateTime('UTC')} AND kind != 'error'
WHERE holds
GROUP BY ALL
ORDER BY ALL
