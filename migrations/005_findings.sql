-- Every kind of finding together: by run, by node and by cause.

-- +goose NO TRANSACTION
-- +goose Up

-- Ingest adds a run's own findings and errors with the run. Its judge adds those of
-- compared_findings, under a later version, and takes one back with holds = false.
-- Nothing is summed, so a repeated or late run leaves no wrong figure behind.
CREATE TABLE IF NOT EXISTS {{rows "stored_findings"}}
(
    certname         LowCardinality(String),
    started_second   DateTime('UTC') CODEC(Delta, ZSTD),
    transaction_hash UInt32,
    kind             LowCardinality(String),
    subject          String CODEC(ZSTD),
    version          UInt64 CODEC(ZSTD),
    compared         Bool,
    holds            Bool,

    started_at       DateTime64(3, 'UTC') CODEC(Delta, ZSTD),
    ended_at         DateTime('UTC') CODEC(Delta, ZSTD),
    received_at      DateTime('UTC') CODEC(Delta, ZSTD),
    stored_at        DateTime('UTC') CODEC(Delta, ZSTD),
    environment      LowCardinality(String),
    cause            LowCardinality(String),
    message          String CODEC(ZSTD),
    impact           LowCardinality(String),
    detail           String CODEC(ZSTD),
    seconds          Nullable(Float64) CODEC(ZSTD),
    other_run_id     String CODEC(ZSTD),
    puppet_version   LowCardinality(String),
    compiler         LowCardinality(String),
    code_commit      LowCardinality(String),

    -- A harmless fallback is a problem apart, or one that a site has always had would
    -- hide the day on which it began to do harm.
    problem          UInt64 MATERIALIZED cityHash64(cause, message, impact = 'none') CODEC(ZSTD),
    INDEX by_stored_at stored_at TYPE minmax GRANULARITY 1
)
ENGINE = {{replacing "version"}}
PARTITION BY toDate(started_second)
ORDER BY (certname, started_second, transaction_hash, kind, subject)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
    index_granularity = 2048, min_age_to_force_merge_seconds = 60, min_age_to_force_merge_on_partition_only = 1;
{{byNode "stored_findings"}}

-- When each problem was first and last seen on a day. The judge writes a day's row again, whole.
CREATE TABLE IF NOT EXISTS {{rows "stored_problem_days"}}
(
    day       Date,
    summed_at DateTime64(6, 'UTC'),
    sightings Array(Tuple(problem UInt64, first DateTime64(3, 'UTC'), last DateTime64(3, 'UTC')))
)
ENGINE = {{replacing "summed_at"}}
ORDER BY day
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{onFirstShard "stored_problem_days"}}

CREATE OR REPLACE VIEW run_problems AS
SELECT
    {{runID "started_second" "transaction_hash" "certname"}} AS run_id,
    CAST(certname AS String) AS certname, started_at, CAST(kind AS String) AS kind, subject,
    leftPad(lower(hex(problem)), 16, '0') AS problem_id,
    CAST(cause AS String) AS cause, message, CAST(impact AS String) AS impact, detail, seconds AS churn_seconds, other_run_id,
    puppet_version, compiler, code_commit, environment, ended_at, received_at, started_second, transaction_hash
FROM stored_findings FINAL
WHERE holds;

CREATE OR REPLACE VIEW run_findings AS
SELECT kind, certname, run_id, started_at, any(p.detail) AS detail, any(p.churn_seconds) AS churn_seconds
FROM run_problems AS p
WHERE kind != 'error' AND started_second >= {since:DateTime('UTC')} AND started_second < {until:DateTime('UTC')}
GROUP BY kind, certname, run_id, started_at;

CREATE OR REPLACE VIEW accepted_findings AS
SELECT entry.wording AS match, entry.reason AS reason, entry.expires AS expires_at, toBool(expires_at <= now()) AS expired
FROM (SELECT accepted FROM stored_policy ORDER BY written_at DESC LIMIT 1)
ARRAY JOIN accepted AS entry;

{{- define "acceptances" -}}
(SELECT arrayFilter(entry -> entry.expires > now(), argMax(accepted, written_at)) FROM stored_policy) AS acceptances
{{- end}}

{{- /* Whether the entry fits a node's finding. The argument goes before the names of the finding's fields. */}}
{{- define "fits" -}}
arrayAll((name, pattern) -> multiIf(
        name = 'certname', certname, name = 'environment', environment, name = 'kind', {{.}}kind, name = 'cause', {{.}}cause,
        name = 'impact', {{.}}impact, name = 'message', {{.}}message, labels[substring(name, 8)]) ILIKE pattern, entry.fields, entry.patterns)
{{- end}}

-- A row for each node, kind, problem and impact that the range holds. Its state is that
-- of now, whatever the range: a finding holds until two later fresh catalogs lack it.
CREATE OR REPLACE VIEW node_problems AS
WITH
    seen AS
    (
        SELECT
            toString(certname) AS certname, toString(kind) AS kind, problem, toString(impact) AS impact,
            toString(any(f.cause)) AS cause, any(f.message) AS message,
            minIf(started_at, in_range) AS first_seen, maxIf(started_at, in_range) AS last_seen,
            arrayDistinct(groupArrayIf(toUInt64(started_second) * 4294967296 + transaction_hash, in_range)) AS run_keys,
            argMaxIf(transaction_hash, started_at, in_range) AS last_hash, argMaxIf(f.detail, started_at, in_range) AS detail,
            sumIf(seconds, in_range) AS churn_seconds,
            toString(argMaxIf(f.puppet_version, started_at, in_range)) AS puppet_version,
            toString(argMaxIf(f.compiler, started_at, in_range)) AS compiler, toString(argMaxIf(f.code_commit, started_at, in_range)) AS code_commit,
            -- A run from the future must not keep its finding active until then.
            max(if(started_second > received_at + 300, toDateTime64(received_at, 3, 'UTC'), started_at)) AS latest
        FROM stored_findings AS f FINAL
        WHERE holds AND started_second >= {since:DateTime('UTC')}
        GROUP BY f.certname, f.kind, problem, f.impact
        HAVING max(started_second < {until:DateTime('UTC')} AS in_range)
    ),
    -- Silence has no run to be stored with, so it is added here.
    with_silence AS
    (
        SELECT
            kind, certname, problem, cause, message, impact, first_seen, last_seen, run_keys,
            {{runID "last_seen" "last_hash" "certname"}} AS last_run_id,
            detail, churn_seconds, puppet_version, compiler, code_commit, toBool(latest >= cleared_before) AS active, environment, labels, retired
        FROM seen
        JOIN (SELECT certname, environment, labels, retired, cleared_before FROM nodes) AS n USING (certname)
        UNION ALL
        SELECT
            'silent', certname, cityHash64('silent', agent_state), 'silent', agent_state, '',
            toDateTime64(assumeNotNull(silent_since), 3, 'UTC'), toDateTime64(least(now(), {until:DateTime('UTC')}), 3, 'UTC'), [], last_run_id,
            silence_reason, NULL, puppet_version, compiler, code_commit, true, environment, labels, retired
        FROM nodes
        WHERE silent_since < {until:DateTime('UTC')} AND now() >= {since:DateTime('UTC')}
    ),
    {{template "acceptances"}}
SELECT
    kind, certname, leftPad(lower(hex(problem)), 16, '0') AS problem_id, cause, message, impact, first_seen, last_seen, length(run_keys) AS runs,
    last_run_id, detail, churn_seconds, active,
    arrayFirst(entry -> kind != 'error' AND {{template "fits" ""}}, acceptances).reason AS accepted_reason,
    multiIf(NOT active, 'cleared', retired, 'retired', accepted_reason != '', 'accepted', 'active') AS state,
    environment, labels, puppet_version, compiler, code_commit, run_keys
FROM with_silence;

CREATE OR REPLACE VIEW findings AS
WITH ['active', 'accepted', 'retired', 'cleared'] AS states
SELECT
    kind, certname, min(p.first_seen) AS first_seen, max(p.last_seen) AS last_seen, toUInt64(arrayUniq(groupArrayArray(run_keys))) AS runs,
    toBool(max(p.active)) AS active,
    states[min(indexOf(states, p.state))] AS state,
    if(state = 'accepted', maxIf(p.accepted_reason, p.active), '') AS accepted_reason,
    argMax(p.last_run_id, p.last_seen) AS last_run_id, argMax(p.detail, p.last_seen) AS detail, sum(p.churn_seconds) AS churn_seconds
FROM node_problems(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')}) AS p
WHERE kind != 'error'
GROUP BY kind, certname;

CREATE OR REPLACE VIEW problems AS
WITH
    ['active', 'accepted', 'retired', 'cleared'] AS states,
    -- A site that has accepted a fallback has accepted the error behind it too.
    by_node AS
    (
        SELECT
            problem_id, certname, any(p.cause) AS cause, any(p.message) AS message, max(impact = 'none') AS harmless,
            groupUniqArray(kind) AS kinds, min(p.first_seen) AS first_seen, max(p.last_seen) AS last_seen,
            toUInt64(arrayUniq(groupArrayArray(run_keys))) AS runs, sum(p.churn_seconds) AS churn_seconds,
            argMax(p.last_run_id, (p.last_seen, kind)) AS last_run_id,
            maxIf(p.accepted_reason, p.state = 'accepted') AS accepted_reason,
            if(accepted_reason != '' AND NOT max(p.state = 'active' AND kind != 'error'), 2, min(indexOf(states, p.state))) AS standing
        FROM node_problems(since = {since:DateTime('UTC')}, until = {until:DateTime('UTC')}) AS p
        GROUP BY problem_id, certname
    ),
    -- A pause of over a day ends a bout. The extra hour is for a node that runs daily.
    ever AS
    (
        SELECT
            leftPad(lower(hex(sighting.problem)), 16, '0') AS problem_id, arraySort(groupArray((sighting.first, sighting.last))) AS days,
            arrayLast((day, before) -> day.1 > before.2 + INTERVAL 25 HOUR, days, arrayShiftRight(days, 1)).1 AS bout_began
        FROM stored_problem_days FINAL
        ARRAY JOIN sightings AS sighting
        WHERE sighting.first < {until:DateTime('UTC')}
        GROUP BY problem_id
    )
SELECT
    problem_id, any(n.cause) AS cause, any(n.message) AS message, toBool(max(n.harmless)) AS harmless,
    arraySort(groupUniqArrayArray(n.kinds)) AS kinds,
    states[min(standing)] AS state,
    max(n.accepted_reason) AS accepted_reason,
    if(empty(any(days)), min(n.first_seen), least(min(n.first_seen), any(days[1].1))) AS first_seen, greatest(first_seen, any(bout_began)) AS began_at,
    max(n.last_seen) AS last_seen,
    count() AS nodes, countIf(standing = 1) AS active_nodes, sum(n.runs) AS runs, sum(n.churn_seconds) AS churn_seconds,
    argMax(n.last_run_id, (standing = 1, length(n.kinds), n.last_seen, certname)) AS example_run_id
FROM by_node AS n
LEFT JOIN ever USING (problem_id)
GROUP BY problem_id;

CREATE OR REPLACE VIEW node_health AS
WITH {{template "acceptances"}}
SELECT
    certname,
    multiIf(retired, 'retired', has(findings, 'silent'), 'silent', status = 'failed', 'failed', notEmpty(findings), 'degraded', 'ok') AS health,
    arraySort(arrayDistinct(arrayFilter((kind, fits) -> NOT fits AND NOT retired, active_findings.kind, is_accepted))) AS findings,
    arraySort(arrayDistinct(arrayExcept(arrayFilter(kind -> NOT retired, active_findings.kind), findings))) AS accepted,
    n.* EXCEPT (certname, is_accepted)
FROM (SELECT *, arrayMap(found -> arrayExists(entry -> {{template "fits" "found."}}, acceptances), active_findings) AS is_accepted FROM nodes) AS n;
