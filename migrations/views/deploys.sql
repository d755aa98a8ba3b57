-- A row for each [deploy](deploys.md) that began in the range. Its counts take in its whole life.
--
-- Group: deploys
-- | environment | String | The environment
-- | code_commit | String | The commit's first 7 characters
-- | first_seen | DateTime | When a catalog first carried it, or it was announced
-- | nodes | UInt64 | How many got its catalog
-- | changed_nodes | UInt64 | How many of those made an intended change
-- | broken_nodes | UInt64 | How many it broke, with or without a catalog
-- | displaced_at | Nullable(DateTime) | When the next deploy began. Null for the current one
-- | previous_commit | String | That of the deploy before, or empty
-- | rollback | Bool | The commit is older than the one that it displaced
-- | announced | Bool | `runtrail deployed` told of it

SELECT environment, code_commit, first_seen, nodes, changed_nodes, broken_nodes, displaced_at, previous_commit, rollback, announced
FROM deploy_history AS d
LEFT JOIN (
    SELECT environment, code_commit, first_seen, count(got_at) AS nodes, countIf(changed) AS changed_nodes, countIf(broken) AS broken_nodes
    FROM deploy_nodes(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
    GROUP BY environment, code_commit, first_seen) AS counts USING (environment, code_commit, first_seen)
WHERE first_seen >= {since:DateTime('UTC')} AND first_seen < {until:DateTime('UTC')}
