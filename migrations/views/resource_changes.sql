-- A row for each resource, class and kind of change, summed from `run_changes`.
--
-- Group: runs
-- | resource | String | Such as `File[/etc/motd]`
-- | class | String | The class that holds it
-- | change | String | `intended`, `corrective`, `pending` or `failed`
-- | nodes | UInt64 | On how many it had that change
-- | runs | UInt64 | In how many runs
-- | first_seen | DateTime64(3) | When the first of them started
-- | last_seen | DateTime64(3) | When the last did

SELECT resource, class, change, {{template "change_counts"}}
FROM run_changes
WHERE started_second >= {since:DateTime('UTC')} AND dated_second >= {since:DateTime('UTC')} AND dated_second < {until:DateTime('UTC')}
  AND {{template "maybe_before" "{until:DateTime('UTC')}"}}
GROUP BY resource, class, change
