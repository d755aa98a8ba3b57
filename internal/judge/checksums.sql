-- A number for each second of storing, which changes when more is stored in that second.
SELECT toInt64(stored_at) AS second, sum(weight) AS checksum
FROM (
    SELECT stored_at, fullness + 1 AS weight FROM stored_runs WHERE stored_at >= {since:DateTime('UTC')}
    UNION ALL SELECT stored_at, cityHash64(certname, name, value) FROM stored_labels WHERE stored_at >= {since:DateTime('UTC')}
    UNION ALL SELECT stored_at, cityHash64(certname, logged_at) FROM stored_variables WHERE stored_at >= {since:DateTime('UTC')}
    UNION ALL SELECT stored_at, cityHash64(certname, kind, written_at) FROM stored_certificates WHERE stored_at >= {since:DateTime('UTC')})
GROUP BY second
