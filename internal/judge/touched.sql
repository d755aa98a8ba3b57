-- The nodes that have something new since STORED, each with the day from which its runs must be read.
SELECT certname, least(earliest, settled_before) AS since
FROM (
    SELECT certname, min(day) AS earliest
    FROM (
        SELECT toString(certname) AS certname, toDate(started_second) AS day FROM stored_runs WHERE stored_at >= STORED
        UNION ALL SELECT toString(certname), today() FROM stored_findings WHERE stored_at >= STORED
        UNION ALL SELECT certname, today() FROM stored_labels WHERE stored_at >= STORED)
    GROUP BY certname) AS touched
LEFT JOIN (SELECT certname, settled_before FROM stored_nodes FINAL) AS known USING (certname)
ORDER BY since < today() - 2, certname
