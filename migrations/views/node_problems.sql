-- A row for each node, kind, problem and impact, from which `findings` and `problems` are summed.
--
-- Group: findings
-- | kind | String | The kind of finding, or `error`
-- | certname | String | The node
-- | problem_id | String | The same for one [problem](findings.md#problems), on any node and at any time
-- | cause | String | That of the error, or the kind of a finding that no error explains
-- | message | String | The error or subject of the node's last run that had it, without the parts that are known to vary
-- | impact | String | That of a fallback
-- | first_seen | DateTime64(3) | The first run in the range that had it
-- | last_seen | DateTime64(3) | The last
-- | runs | UInt64 | How many had it
-- | last_run_id | String | The last run that had it
-- | detail | String | That run's figures in words
-- | churn_seconds | Nullable(Float64) | The time that those runs lost to churn
-- | active | Bool | Fewer than two later fresh catalogs lack it, whether or not it is accepted
-- | accepted_reason | String | The site's reason, if it is accepted
-- | state | String | `active`, `accepted`, `retired` (its node is) or `cleared`
-- | environment | String | The node's, as it is now
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | puppet_version | String | That of the last run that had it
-- | compiler | String | Likewise, its compiler
-- | code_commit | String | Likewise, its commit
-- | run_keys | Array(UInt64) | A number for each run, by which to count runs across rows
-- | reason | String | The error's [reason](reasons.md), or the kind of a finding that no error explains
-- | remedy | String | That of the last run that had it. A silence has none

SELECT
    kind, certname, problem_id, cause, message, impact, first_seen, last_seen,
    length(run_keys) AS runs, if(kind = 'silent', silent_run_id, {{template "id_of_key" "last_key"}}) AS last_run_id, detail, churn_seconds, active, accepted_reason, state,
    environment, labels, puppet_version, compiler, code_commit, arrayDistinct(p.run_keys) AS run_keys, reason, remedy
FROM ({{template "standings" true}}) AS p
