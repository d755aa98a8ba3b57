-- The findings and errors that only a poorer copy of a run showed.
WITH started_second >= {since:DateTime('UTC')} AND certname IN {{list .}} AS wanted
SELECT * EXCEPT (run, fullest)
FROM (SELECT (certname, started_second, transaction_hash) AS run, max(fullness) AS fullest FROM stored_runs WHERE wanted GROUP BY run) AS r
JOIN (SELECT * FROM stored_findings FINAL WHERE wanted AND holds AND NOT compared) AS f ON run = (certname, started_second, transaction_hash)
WHERE version < fullest
