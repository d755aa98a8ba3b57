-- A row for each entry in the site's [file](findings.md#accepting-a-problem), and for each problem that was accepted in the dashboard.
--
-- Group: findings
-- | match | String | What it matches, in words
-- | reason | String | Why it is accepted
-- | expires_at | DateTime | When that ends, or when it was undone
-- | expired | Bool | It has ended
-- | acceptance_id | String | Its id, or empty for an entry of the file, which has none of the following
-- | problem_id | String | The problem
-- | nodes | Array(String) | The nodes for which it holds, or none if it holds for all
-- | accepted_by | String | Who accepted it. It is empty where nobody logs in
-- | accepted_at | Nullable(DateTime) | When
-- | undone | Bool | It was undone
-- | undone_by | String | By whom

SELECT
    entry.wording AS match, entry.reason AS reason, entry.expires AS expires_at, toBool(expires_at <= now()) AS expired,
    '' AS acceptance_id, '' AS problem_id, emptyArrayString() AS nodes, '' AS accepted_by, CAST(NULL AS Nullable(DateTime('UTC'))) AS accepted_at,
    false AS undone, '' AS undone_by
FROM (SELECT accepted FROM stored_policy ORDER BY written_at DESC LIMIT 1)
ARRAY JOIN accepted AS entry
UNION ALL
SELECT
    title, reason, expires_at, toBool(undone OR expires_at <= now()), acceptance_id, problem_id,
    arraySort(groupArrayIf(certname, certname != '')), accepted_by, accepted_at, undone, undone_by
FROM stored_acceptances FINAL
GROUP BY acceptance_id, problem_id, title, reason, expires_at, accepted_by, accepted_at, undone, undone_by
