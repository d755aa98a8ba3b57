-- A row for each warning that an agent or [a server](server-log.md) logged. A preview's agent has none.
--
-- Group: warnings
-- | warning_id | String | The same for all the lines that are one warning
-- | logged_by | String | `agent` or `server`
-- | certname | String | The node. It is empty for a server's line whose node is not certain
-- | compiler | String | The run's, or the host whose log has the line
-- | environment | String | That of the run or the compile
-- | time | DateTime64(3) | When the run started, or the compile ended
-- | kind | String | `deprecation`, `warning`, or `error` for one of a server's that failed no compile
-- | message | String | Its text without the node's name and the place
-- | text | String | Its whole text
-- | manifest | String | The file and line that it names, or else the class that called `warning()`
-- | reason | String | Its [reason](reasons.md), if Runtrail knows the warning
-- | once_per_worker | Bool | Each of a server's workers logs it only the first time, so other nodes can have it unseen
-- | run_id | String | The run, for an agent's line. `compiles` has those of a server's
-- | first_of_run | Bool | No earlier line of that run or compile is the same warning
-- | started_second | DateTime | When that started, cut to the second. Filter by this for speed
-- | dated_second | DateTime | As in `runs`

SELECT
    {{template "problem_id" "id"}} AS warning_id, 'agent' AS logged_by, CAST(certname AS String) AS certname, compiler, environment, {{template "dated_at"}} AS time,
    kind, message, text, manifest, warning_reason AS reason, false AS once_per_worker, run_id, toBool(nth = 1) AS first_of_run, started_second, {{template "dated_second"}} AS dated_second
FROM stored_runs FINAL
ARRAY JOIN {{template "warning_columns"}}
WHERE NOT {{template "is_preview"}}
UNION ALL
SELECT
    {{template "problem_id" "id"}}, 'server', CAST(certname AS String), compiler, environment, logged_at,
    kind, message, text, manifest, warning_reason, only_once, '', toBool(nth = 1), started_second, started_second
FROM stored_compiles FINAL
ARRAY JOIN {{template "warning_columns"}}
