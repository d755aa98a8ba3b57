-- A row for each [warning](server-log.md#warnings) of agents and servers, without its variable parts.
--
-- Group: warnings
-- | warning_id | String | The same for one warning, on any node and at any time
-- | message | String | Its text, with `*` for the words that differ between its lines
-- | kind | String | `deprecation`, `warning`, or `error` for one of a server's that failed no compile
-- | logged_by | Array(String) | `agent`, `server` or both
-- | nodes | UInt64 | For how many it was logged. A server's line whose node is not certain counts for none
-- | runs | UInt64 | In how many runs, or for a server's in how many compiles
-- | first_seen | DateTime64(3) | The first time in the range
-- | last_seen | DateTime64(3) | The last
-- | once_per_worker | Bool | Each of a server's workers logs it only the first time, so `nodes` and `runs` are the least that it can be
-- | manifests | Array(String) | Up to 100 of the files and lines that it names, or of the classes that called `warning()`
-- | compilers | Array(String) | The servers that logged it
-- | reason | String | Its [reason](reasons.md), if Runtrail knows the warning
-- | remedy | String | What to do, likewise

{{template "warnings_where" `started_second >= {since:DateTime('UTC')} AND dated_second >= {since:DateTime('UTC')} AND dated_second < {until:DateTime('UTC')}`}}
