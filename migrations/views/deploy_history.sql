-- A row for each [deploy](deploys.md), without the counts that make `deploys` slower. A rollback is a deploy of its own.
--
-- Group: deploys
-- | environment | String | The environment
-- | code_commit | String | The commit's first 7 characters
-- | first_seen | DateTime | When a catalog first carried it, or it was announced
-- | displaced_at | Nullable(DateTime) | When the next deploy began. Null for the current one
-- | previous_commit | String | That of the deploy before, or empty
-- | appeared_at | DateTime | When the commit was first deployed there
-- | rollback | Bool | The commit is older than the one that it displaced
-- | announced | Bool | `runtrail deployed` told of it

WITH
    {{template "deploy_grace"}} AS grace,
    -- A sighting is a time, a tie-breaker, a commit, and whether it was announced.
    arraySort(groupArray((time, place, commit, told))) AS sightings,
    arrayFilter(one -> one.4, sightings) AS announcements,
    -- Catalogs follow an announcement, and can do so after the next one.
    arrayFilter(one -> one.4 OR NOT arrayExists(said -> said.3 = one.3 AND one.1 BETWEEN said.1 AND said.1 + grace, announcements), sightings) AS news,
    arrayMap(same -> (same[1].1, same[1].3, arrayExists(one -> one.4, same)),
        arraySplit((one, before) -> one.3 != before, news, arrayShiftRight(news.3, 1))) AS turns,
    -- While a deploy spreads, a slow run or a worker's cache can bring the former commit back for a moment.
    arrayFilter((one, nth, before, after) -> one.3 OR nth = 1 OR before.2 != after.2 OR after.1 - one.1 >= grace,
        turns, arrayEnumerateUniq(turns.2), arrayShiftRight(turns, 1), arrayShiftLeft(turns, 1)) AS lasting
SELECT
    environment, code_commit, first_seen, leadInFrame(toNullable(first_seen)) OVER in_turn AS displaced_at, lagInFrame(code_commit) OVER in_turn AS previous_commit,
    appeared_at, toBool(appeared_at < lagInFrame(appeared_at) OVER in_turn) AS rollback, toBool(announced) AS announced
FROM (
    SELECT
        environment, deploy.1 AS first_seen, deploy.2 AS code_commit, deploy.3 AS announced, turn,
        min(first_seen) OVER (PARTITION BY environment, code_commit) AS appeared_at
    FROM (
        SELECT environment, arrayFilter((one, before) -> one.2 != before, lasting, arrayShiftRight(lasting.2, 1)) AS kept
        FROM (
            SELECT environment, code_commit AS commit, took_over_at AS time, first_run_id AS place, false AS told FROM code_takeovers
            UNION ALL
            SELECT environment, code_commit, announced_at, '', true FROM stored_announcements FINAL)
        GROUP BY environment)
    ARRAY JOIN kept AS deploy, arrayEnumerate(kept) AS turn)
WINDOW in_turn AS (PARTITION BY environment ORDER BY turn ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING)
