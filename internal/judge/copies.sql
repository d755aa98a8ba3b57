-- The findings and errors that only a poorer copy of a run showed.
WITH started_second >= {since:DateTime('UTC')} AND certname IN {{list .}} AS wanted
SELECT f.*
FROM (SELECT certname, started_second, transaction_hash, max(fullness) AS fullest FROM stored_runs WHERE wanted GROUP BY ALL) AS r
JOIN (SELECT * FROM stored_findings FINAL WHERE wanted AND holds AND NOT compared) AS f
    ON f.certname = r.certname AND f.started_second = r.started_second AND f.transaction_hash = r.transaction_hash
WHERE version < fullest
