-- A row for each node with new rows, and one without a certname for each half hour with some.
WITH stored_at >= {since:DateTime('UTC')} {{if not .All}}AND stored_at IN ({{range $i, $second := .Seconds}}{{if $i}}, {{end}}{{.}}{{end}}){{end}} AS is_new
SELECT certname, toStartOfInterval({{template "dated_second"}}, INTERVAL 30 MINUTE) AS half_hour, min({{template "dated_second"}}) AS earliest
FROM (
    SELECT toString(certname) AS certname, started_second, received_at FROM stored_runs WHERE is_new
    UNION ALL SELECT certname, now('UTC'), now('UTC') FROM stored_labels WHERE is_new
    {{- if .All}}
    -- The last judge may have ended between a finding and what follows from it.
    UNION ALL SELECT toString(certname), started_second, received_at FROM stored_findings WHERE is_new
    {{- end}})
GROUP BY GROUPING SETS ((certname), (half_hour))
