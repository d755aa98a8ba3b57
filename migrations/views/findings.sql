-- A row for each kind of finding and node.
--
-- Group: findings
-- | kind | String | The kind of finding
-- | certname | String | The node
-- | first_seen | DateTime64(3) | The first run in the range that had it
-- | last_seen | DateTime64(3) | The last
-- | runs | UInt64 | How many had it
-- | active | Bool | Fewer than two later fresh catalogs lack it, whether or not it is accepted
-- | state | String | `active`, `accepted`, `retired` (its node is) or `cleared`
-- | accepted_reason | String | The site's reason, if it is accepted
-- | last_run_id | String | The last run that had it
-- | detail | String | That run's figures in words
-- | churn_seconds | Nullable(Float64) | The time that those runs lost to churn

SELECT
    kind, certname, min(p.first_seen) AS first_seen, max(p.last_seen) AS last_seen, toUInt64(arrayUniq(groupArrayArray(run_keys))) AS runs,
    toBool(max(p.active)) AS active,
    {{template "states"}}[min(indexOf({{template "states"}}, p.state))] AS state,
    if(state = 'accepted', maxIf(p.accepted_reason, p.active), '') AS accepted_reason,
    if(kind = 'silent', any(silent_run_id), {{template "id_of_key" "argMax(last_key, p.last_seen)"}}) AS last_run_id,
    argMax(p.detail, p.last_seen) AS detail, sum(p.churn_seconds) AS churn_seconds
FROM ({{template "standings" false}}) AS p
WHERE kind != 'error'
GROUP BY kind, certname
