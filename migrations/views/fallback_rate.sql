-- A row for each step of so many seconds in which a run started. Previews are left out.
--
-- Group: detections
-- | time | DateTime | The step's start
-- | runs | UInt64 | All its runs
-- | fallback_runs | UInt64 | Those with any fallback
-- | rate | Float64 | Their share, from 0 to 1
-- | harmful_runs | UInt64 | Those on which it had an impact
-- | node_definition | UInt64 | Runs that could not fetch their node definition
-- | cached_catalog | UInt64 | Runs that fell back on the cached catalog
-- | server_failover | UInt64 | Runs that passed over a server
-- | environment_missing | UInt64 | Runs that started in an environment that the server lacks
-- | by_worst | Map(String, UInt64) | The fallback runs, each counted once: by its `worst_fallback`
-- | failed | UInt64 | All its runs that failed
-- | changed | UInt64 | Those that changed something
-- | unchanged | UInt64 | Those that changed nothing
-- | timed_runs | UInt64 | Those that say how long they took
-- | run_seconds | Float64 | The time of those together

SELECT
    toDateTime(intDiv(toUInt32({{template "dated_second"}}), {step:UInt32}) * {step:UInt32}, 'UTC') AS time,
    {{template "run_counts"}}
FROM stored_runs FINAL
WHERE {{template "in_range"}} AND NOT {{template "is_preview"}}
GROUP BY time
ORDER BY time
