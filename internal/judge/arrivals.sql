-- A row for each node with new rows, and one without a certname for each half hour with some.
WITH stored_at >= {since:DateTime('UTC')} {{if not .All}}AND stored_at IN ({{range $i, $second := .Seconds}}{{if $i}}, {{end}}{{.}}{{end}}){{end}} AS is_new
SELECT certname, toStartOfInterval({{template "dated_second"}}, INTERVAL 30 MINUTE) AS half_hour, min({{template "dated_second"}}) AS earliest
FROM (
    SELECT toString(certname) AS certname, started_second, received_at FROM stored_runs WHERE is_new
    UNION ALL SELECT certname, now('UTC'), now('UTC') FROM stored_labels WHERE is_new
    -- What a server logged for one node can change what another's silence proves.
    UNION ALL SELECT certname, changed, changed FROM (SELECT DISTINCT certname FROM stored_variables WHERE certname != '' AND notEmpty(empty_variables)) AS warned
        CROSS JOIN (SELECT toDateTime(min(logged_at), 'UTC') AS changed FROM stored_variables WHERE is_new HAVING count() > 0) AS news
    -- A certificate counts from when it was written, and only on a node that has had one that is due.
    UNION ALL SELECT certname, greatest(written_at, if({{template "due_at"}} AS due <= now(), due, now() - INTERVAL 30 DAY)) AS changed, changed FROM stored_certificates
        WHERE is_new AND certname IN (SELECT certname FROM stored_certificates WHERE {{template "due_at"}} <= now())
    {{- if .All}}
    -- The last judge may have ended between a finding and what follows from it.
    UNION ALL SELECT toString(certname), started_second, received_at FROM stored_findings WHERE is_new
    {{- end}})
GROUP BY GROUPING SETS ((certname), (half_hour))
