-- A row for each finding or error of a run. A preview has none.
--
-- Group: findings
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | kind | String | The kind of finding, or `error`
-- | subject | String | What tells it from the run's others of that kind
-- | problem_id | String | The same for one [problem](findings.md#problems), on any node and at any time
-- | cause | String | That of the error, or the kind of a finding that no error explains
-- | message | String | The error or subject, without the parts that are known to vary
-- | impact | String | That of a fallback
-- | detail | String | Its figures in words. For an error, how many resources were skipped because of it
-- | churn_seconds | Nullable(Float64) | The time lost, for `plugin_churn`
-- | other_run_id | String | The run that this one was held against, if any
-- | puppet_version | String | The run's agent
-- | compiler | String | The run's compiler, unless its catalog was cached
-- | code_commit | String | The run's commit, likewise
-- | environment | String | Where the run ended
-- | ended_at | DateTime | When it did, as in `runs`
-- | received_at | DateTime | When the queue took the run
-- | started_second | DateTime | Its start, cut to the second. Filter by this for speed
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | across_runs | Bool | It took the node's other runs, or other nodes', to see it
-- | dated_second | DateTime | As in `runs`
-- | reason | String | The error's [reason](reasons.md), or the kind of a finding that no error explains
-- | remedy | String | What to do, in this run's terms
-- | manifest | String | The file and line that declare the resource, or that the error names
-- | evidence | String | The line that decides the reason, if the message is not that line

SELECT
    {{template "run_id"}},
    CAST(certname AS String) AS certname, started_at, CAST(kind AS String) AS kind, subject,
    {{template "problem_id" "problem"}} AS problem_id,
    CAST(cause AS String) AS cause, message, CAST(impact AS String) AS impact, detail, seconds AS churn_seconds, other_run_id,
    puppet_version, compiler, code_commit, environment, ended_at, received_at, started_second, transaction_hash, across_runs,
    {{template "dated_second"}} AS dated_second, CAST(reason AS String) AS reason, remedy, manifest, evidence
FROM stored_findings FINAL
WHERE holds
