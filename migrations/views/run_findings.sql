-- A row for each run and kind of finding.
--
-- Group: findings
-- | kind | String | The kind of finding
-- | certname | String | The node
-- | run_id | String | The run
-- | started_at | DateTime64(3) | When the run started
-- | detail | String | Its figures in words
-- | churn_seconds | Nullable(Float64) | The time lost, for `plugin_churn`

SELECT kind, certname, run_id, started_at, any(p.detail) AS detail, any(p.churn_seconds) AS churn_seconds
FROM run_problems AS p
WHERE kind != 'error' AND {{template "in_range"}}
GROUP BY kind, certname, run_id, started_at
