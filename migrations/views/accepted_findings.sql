-- A row for each entry in the site's [list](findings.md#accepting-a-finding).
--
-- Group: findings
-- | match | String | What it matches, in words
-- | reason | String | Why it is accepted
-- | expires_at | DateTime | When that ends
-- | expired | Bool | It has ended

SELECT entry.wording AS match, entry.reason AS reason, entry.expires AS expires_at, toBool(expires_at <= now()) AS expired
FROM (SELECT accepted FROM stored_policy ORDER BY written_at DESC LIMIT 1)
ARRAY JOIN accepted AS entry
