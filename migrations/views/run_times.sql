-- A row for each step of so many seconds, environment and compiler, with the time of its runs. Previews are left out.
--
-- Group: runs
-- | time | DateTime | The step's start
-- | environment | String | Where the runs ended
-- | compiler | String | That of their catalogs. It is empty for runs that got none from a server, or do not name it
-- | runs | UInt64 | Those that say how long they took
-- | seconds | Float64 | Their time together
-- | timings | Map(String, Float64) | Likewise for each phase and each type of resource, by Puppet's names

SELECT
    toDateTime(intDiv(toUInt32({{template "dated_second"}}), {step:UInt32}) * {step:UInt32}, 'UTC') AS time,
    {{template "time_sums"}}
FROM stored_runs AS r FINAL
WHERE {{template "in_range"}} AND duration_seconds IS NOT NULL AND NOT {{template "is_preview"}}
GROUP BY time, environment, compiler
