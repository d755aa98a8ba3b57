-- A row for each run that fell back, and is no preview.
--
-- Group: detections
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | status | String | Puppet's status
-- | environment | String | Where the run ended
-- | fallbacks | Array(String) | Its fallbacks
-- | fallback_impact | String | The worst that came of them
-- | cause | String | The first thing that went wrong
-- | cause_message | String | Puppet's words for it

SELECT run_id, certname, started_at, status, environment, fallbacks, fallback_impact, cause, cause_message
FROM runs
WHERE {{template "in_range"}} AND notEmpty(fallbacks) AND NOT preview
