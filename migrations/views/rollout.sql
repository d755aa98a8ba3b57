-- A row for each node of an environment, with whether it [has a commit](deploys.md#who-has-a-commit), as of now. Left out are retired nodes, and those without a server.
--
-- Group: deploys
-- | certname | String | The node
-- | state | String | `has_it`, or why not: `missed_refresh`, `failed`, `no_catalog`, `other_code`, `partial`, `noop`, `silent`, `unknown` or `yet_to_run`
-- | run_id | String | The run that applied it, or else the last since the deploy. It is empty if there is none
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | in_doubt | Bool | It lacks the commit, and its last run failed to compile just before the deploy was first seen, perhaps on that code
-- | rolled_back | Bool | A later deploy has gone back past the commit. It is the same in every row

WITH
    lower(left({commit:String}, 7)) AS wanted,
    arrayFilter(d -> d.1 = {environment:String}, {{template "all_deploys"}}) AS history,
    arrayLastIndex(d -> d.2 = wanted, history) AS place,
    -- A commit that no run has had yet is still to come.
    toDateTime(if(place = 0, toInt64(now()), history[place].3), 'UTC') AS began,
    if(place = 0, [], arraySlice(history, place)) AS onwards,
    -- Reports do not say which commit contains which. A later one is taken to, up to a rollback past this one.
    arraySlice(onwards.2, 1, arrayFirstIndex(d -> d.2 != wanted AND d.6 <= onwards[1].6, arrayPushBack(onwards, ('', '', 0, 0, '', 0))) - 1) AS lineage,
    began - INTERVAL 3 DAY AS read_from
SELECT
    n.certname AS certname,
    multiIf(has_it, 'has_it', silent_since IS NOT NULL, 'silent', last.1 < began, 'yet_to_run', last.2 = 'has_it', 'unknown', last.2) AS state,
    if(has_it OR last.1 >= began, {{template "id_of_key" "if(has_it, applied.2, last.3)"}}, '') AS run_id, labels,
    toBool(NOT has_it AND last.4 AND last.1 < began AND last.1 >= began - {{template "deploy_grace"}}) AS in_doubt,
    toBool(length(lineage) < length(onwards)) AS rolled_back
FROM nodes AS n
LEFT JOIN (
    SELECT
        certname, max((at, verdict, key, of_code)) AS last, maxIf((at, key, itself), verdict = 'has_it' AND judged) AS applied,
        -- A later commit does not speak for one that the node has failed on since.
        applied.1 > maxIf(at, displaces) AND (applied.3 OR applied.1 > maxIf(at, itself AND verdict = 'failed')) AS has_it
    FROM (
        WITH catalog_source = 'server' AND environment = {environment:String} AND has(lineage, code_commit) AS carries_it
        SELECT
            toString(certname) AS certname, {{template "dated_at"}} AS at, toUInt64(started_second) * 4294967296 + transaction_hash AS key,
            catalog_source IN ('cache', 'none') AND notEmpty(error_keys) AND {{template "is_error_of_code"}} AS of_code,
            catalog_source = 'server' AND NOT carries_it AND NOT ifNull(noop, false) AS displaces, code_commit = wanted AS itself,
            -- Only then are its findings known.
            received_at <= judged_until AS judged,
            multiIf(
                catalog_source != 'server', 'no_catalog',
                NOT carries_it, 'other_code',
                status = 'failed' OR ifNull(resources_failed, 0) > 0, 'failed',
                ifNull(noop, false), 'noop',
                {{template "is_partial"}}, 'partial',
                {{template "lacks_refresh" "read_from"}}, 'missed_refresh',
                status = 'unknown', 'unknown', 'has_it') AS verdict
        FROM (
            SELECT
                certname, started_at, started_second, transaction_hash, received_at, environment, code_commit, catalog_source, status, noop,
                error_keys, reason, cause, resources_failed, resources_skipped, resources_total
            FROM stored_runs FINAL WHERE started_second >= read_from AND catalog_source != 'local' AND NOT {{template "is_preview"}}) AS r
        LEFT JOIN (
            SELECT certname, quantileExactLow(ifNull(resources_skipped, 0)) AS usually_skipped FROM stored_runs
            WHERE started_second >= read_from AND started_second < began AND status != 'failed' AND catalog_source = 'server' GROUP BY certname) AS habits USING (certname)
        LEFT JOIN (SELECT certname, last_received_at AS judged_until FROM stored_nodes FINAL) AS known USING (certname))
    GROUP BY certname) AS seen USING (certname)
WHERE n.certname IN ({{template "nodes_served_in" "{environment:String}"}}) AND NOT retired AND NOT (short_lived AND last_run_at < began)
