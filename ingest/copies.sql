-- Takes back the findings and errors that only a poorer copy of a run showed, for the
-- runs from SINCE on. The row keeps its version, so that a still fuller copy's can replace it.
INSERT INTO stored_findings
SELECT f.* REPLACE (false AS holds)
FROM (
    SELECT certname, started_second, transaction_hash, max(fullness) AS fullest
    FROM stored_runs WHERE started_second >= SINCE GROUP BY ALL) AS r
JOIN (SELECT * FROM stored_findings FINAL WHERE started_second >= SINCE AND holds AND NOT compared) AS f
    ON f.certname = r.certname AND f.started_second = r.started_second AND f.transaction_hash = r.transaction_hash
WHERE version < fullest
