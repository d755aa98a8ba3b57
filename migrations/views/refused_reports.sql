-- A row for each sender and reason for which reports were refused in the last week. See [Delivery](delivery.md).
--
-- Group: nodes
-- | sender | String | The address that they came from
-- | status | UInt16 | The HTTP status of the answer
-- | reason | String | Why
-- | reports | UInt64 | How many
-- | first_at | DateTime | When the first came
-- | last_at | DateTime | When the last did

SELECT sender, status, reason, sum(r.reports) AS reports, toDateTime(min(r.first_at), 'UTC') AS first_at, toDateTime(max(r.last_at), 'UTC') AS last_at
FROM stored_refusals AS r FINAL
WHERE r.last_at > now() - INTERVAL 7 DAY
GROUP BY sender, status, reason
