-- Takes back the findings and errors that only a poorer copy of a run showed, for the
-- runs between two times. The row keeps its version, so that a still fuller copy's can replace it.
INSERT INTO stored_findings
SELECT f.* REPLACE (false AS holds, STORED AS stored_at)
FROM (
    SELECT certname, started_second, transaction_hash, max(fullness) AS fullest
    FROM stored_runs WHERE started_second >= SINCE AND started_second < UNTIL
      AND certname IN (SELECT certname FROM stored_findings WHERE started_second >= SINCE AND started_second < UNTIL AND NOT compared)
    GROUP BY ALL) AS r
JOIN (SELECT * FROM stored_findings FINAL WHERE started_second >= SINCE AND started_second < UNTIL AND holds AND NOT compared) AS f
    ON f.certname = r.certname AND f.started_second = r.started_second AND f.transaction_hash = r.transaction_hash
WHERE version < fullest
