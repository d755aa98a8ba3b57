-- Every kind of finding together: by run, and by node.

-- +goose NO TRANSACTION
-- +goose Up

-- The kinds that show only beside other runs, each with its figures in words and
-- the run that it was held against.
CREATE OR REPLACE VIEW compared_findings AS
SELECT
    'resource_collapse' AS kind, certname, run_id, started_at,
    format('{} resources, down from {}', resources_total, resources_before) AS detail, earlier_run_id AS other_run_id
FROM resource_collapses(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'first_run_failure', certname, run_id, started_at,
    format('no value for the Hiera key {}; a fact in the hierarchy was probably missing at boot', hiera_key), working_run_id
FROM first_run_failures(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'cohort_failure', certname, run_id, started_at,
    format('{} = {} on {} of {} failing nodes and {} of {} healthy ones: {}',
        label, value, failing_with_label, failing_nodes, healthy_with_label, healthy_nodes, error), ''
FROM cohort_failures(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'changes_every_run', certname, run_id, started_at,
    concat(arrayStringConcat(arraySlice(resources, 1, 5), ', '), if(length(resources) > 5, format(' and {} more', length(resources) - 5), '')),
    earlier_run_id
FROM repeated_changes(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'stale_code', certname, run_id, started_at,
    format('{} served commit {} of {}, which {} displaced at {} UTC',
        if(compiler = '', 'an unnamed compiler', compiler), code_commit, environment, displaced_by, toString(displaced_at)),
    displacing_run_id
FROM stale_code_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'stale_catalog', certname, run_id, started_at,
    if(last_fresh_run_id = '', 'no fresh catalog in any stored run',
        format('no fresh catalog since {} UTC', toString(toDateTime(assumeNotNull(last_fresh_catalog_at), 'UTC')))),
    last_fresh_run_id
FROM stale_catalog_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')});

-- A row for each finding of each run, whether it shows alone or only beside others.
CREATE OR REPLACE VIEW run_findings AS
SELECT
    CAST(kind AS String) AS kind, certname, run_id, started_at,
    if(kind = 'fallback', arrayStringConcat(fallbacks, ', '), '') AS detail,
    CAST(NULL AS Nullable(Float64)) AS seconds
FROM runs
ARRAY JOIN arrayFilter(k -> k IN ('fallback', 'empty_catalog'), findings) AS kind
WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
UNION ALL
SELECT
    if(type = 'fact_error', 'fact_error', 'empty_interpolation') AS kind, certname, run_id, started_at,
    arrayStringConcat(arraySort(groupUniqArray(subject)), ', '), NULL
FROM stored_runs FINAL
ARRAY JOIN `event.type` AS type, `event.subject` AS subject
PREWHERE hasAny(findings, ['fact_error', 'empty_interpolation'])
WHERE started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
  AND type IN ('fact_error', 'empty_variable')
GROUP BY kind, certname, run_id, started_at
UNION ALL
SELECT kind, certname, run_id, started_at, detail, NULL
FROM compared_findings(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'plugin_churn', certname, run_id, started_at, if(within_run, 'within the run', 'across runs'), churn_seconds
FROM plugin_churn(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')})
UNION ALL
SELECT 'flapping', certname, run_id, started_at, arrayStringConcat(environments, ' → '), NULL
FROM flapping_runs(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')});

-- A row for each kind and node. "active" is the node's state now, whatever the
-- range: a finding holds until two later runs with a fresh catalog lack it.
CREATE OR REPLACE VIEW findings AS
WITH
    started_at < {until:DateTime('UTC')} AS in_range,
    seen AS
    (
        SELECT
            kind, certname,
            minIf(started_at, in_range) AS first_seen,
            maxIf(started_at, in_range) AS last_seen,
            countIf(in_range) AS runs,
            argMaxIf(run_id, (started_at, run_id), in_range) AS last_run_id,
            argMaxIf(f.detail, (started_at, run_id), in_range) AS detail,
            sumIf(seconds, in_range) AS churn_seconds,
            max(started_at) AS latest
        FROM run_findings(since = {since:DateTime('UTC')}, until = '2100-01-01 00:00:00') AS f
        GROUP BY kind, certname
        HAVING runs > 0
    ),
    -- On a node that has an agent, a "puppet apply" proves nothing about it.
    recovery AS
    (
        SELECT
            certname,
            if(max(catalog_source != 'local'),
                groupArraySortedIf(2)(-toUnixTimestamp64Milli(started_at), catalog_source = 'server'),
                groupArraySorted(2)(-toUnixTimestamp64Milli(started_at))) AS newest
        FROM runs
        WHERE started_second >= {since:DateTime('UTC')}
        GROUP BY certname
    )
SELECT
    kind, certname, first_seen, last_seen, runs,
    toBool(-newest[2] <= toUnixTimestamp64Milli(latest)) AS active,
    last_run_id, detail, churn_seconds
FROM seen
LEFT JOIN recovery USING (certname);
