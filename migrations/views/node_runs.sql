-- A row for each run from `since` on, with what it means for its node's state.
--
-- Group: nodes
-- | certname | String | The node
-- | started_second | DateTime | The run's start, cut to the second
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | started_at | DateTime64(3) | When it started, by the agent's clock
-- | received_at | DateTime | When the queue took it
-- | ended_at | DateTime | As in `runs`
-- | seconds | Float64 | How long it took, or 0
-- | status | String | As in `runs`
-- | cause | String | As in `runs`
-- | environment | String | As in `runs`
-- | puppet_version | String | As in `runs`
-- | compiler | String | As in `runs`
-- | code_commit | String | As in `runs`
-- | catalog_source | String | As in `runs`
-- | clock_ahead | Bool | As in `runs`
-- | counts | Bool | It counts for the node's state, as all do but a preview, and a `puppet apply` on a node that has an agent
-- | fresh | Bool | It counts, and its catalog was compiled for it
-- | clears_before | DateTime64(3) | The findings last seen before this are cleared once it has ended. It is 1970 for a run that clears none
-- | noop | Bool | It was a no-op run
-- | resources_pending | UInt32 | As in `runs`
-- | untried | Bool | It skipped resources, or left them pending in no-op, within a day of a resource that failed, or ran in no-op in an unusual environment within a day of any failure, or had more errors than are listed. So it does not show that the node is well
-- | imported | Bool | It came by `runtrail import`

SELECT
    * EXCEPT (dated_at, dry, pending, partial, overflows, failure, any_failure, elsewhere, by_import),
    -- A finding clears when two later fresh catalogs lack it: this one and the one before.
    if(fresh AND NOT untried, lagInFrame(dated_at) OVER (PARTITION BY certname, fresh AND NOT untried ORDER BY dated_at ROWS 1 PRECEDING),
        toDateTime64(0, 3, 'UTC')) AS clears_before,
    toBool(dry) AS noop, pending AS resources_pending,
    toBool(overflows OR (dry AND pending > 0 OR partial) AND failure > dated_at - INTERVAL 1 DAY
        OR dry AND elsewhere AND status != 'failed' AND any_failure > dated_at - INTERVAL 1 DAY) AS untried,
    by_import AS imported
FROM (
    WITH groupArrayLastIf(9)(toString(environment), counts AND environment != '') OVER so_far AS last_environments
    SELECT
        *, anyLastIf(if(status = 'failed', dated_at, toDateTime64(0, 3, 'UTC')), NOT dry AND NOT partial AND catalog_source != 'none') OVER so_far AS failure,
        maxIf(dated_at, counts AND status = 'failed') OVER so_far AS any_failure,
        -- A node that runs only in no-op has no previews, so this is all that tells its try of a branch from its own runs.
        counts AND environment != '' AND 2 * countEqual(last_environments, toString(environment)) <= length(last_environments) AS elsewhere
    FROM (
        WITH arraySort(groupArrayLastIf(9)(ifNull(resources_skipped, 0), status != 'failed') OVER earlier) AS skips, skips[intDiv(length(skips) + 1, 2)] AS usually_skipped
        SELECT
            certname, started_second, transaction_hash, started_at, received_at,
            {{template "ended_at"}} AS ended_at, ifNull(duration_seconds, 0) AS seconds,
            status, cause, environment, puppet_version, compiler, code_commit, catalog_source,
            toBool({{template "clock_ahead"}}) AS clock_ahead, {{template "dated_at"}} AS dated_at,
            toBool(NOT {{template "is_preview"}} AND (catalog_source != 'local' OR started_second NOT BETWEEN
                minIf(started_second, catalog_source IN ('server', 'cache')) OVER node AND
                maxIf(started_second, catalog_source IN ('server', 'cache')) OVER node + INTERVAL 7 DAY)) AS counts,
            toBool(counts AND catalog_source IN ('server', 'local')) AS fresh,
            ifNull(noop, false) AS dry, resources_pending AS pending, imported AS by_import,
            status != 'failed' AND {{template "is_partial"}} AS partial, notEmpty(unlisted_error_keys) AS overflows
        FROM stored_runs FINAL
        WHERE started_second >= {since:DateTime('UTC')} {{template "and_judged" .}}
        WINDOW node AS (PARTITION BY certname), earlier AS (PARTITION BY certname ORDER BY dated_at ROWS UNBOUNDED PRECEDING))
    WINDOW so_far AS (PARTITION BY certname ORDER BY dated_at ROWS UNBOUNDED PRECEDING))
