-- The store of runs, and the views that show it a run, a line or an event at a time.

-- +goose NO TRANSACTION
-- +goose Up

-- One row holds a run with its log and events, so a run is stored whole or not at
-- all. Copies of a run share the sorting key, and the fullest replaces the rest.
CREATE TABLE IF NOT EXISTS {{rows "stored_runs"}}
(
    certname              LowCardinality(String),
    started_second        DateTime('UTC') CODEC(Delta, ZSTD),
    transaction_hash      UInt32,
    run_id                String ALIAS {{runID "started_second" "transaction_hash" "certname"}},
    fullness              UInt64 CODEC(ZSTD),
    received_at           DateTime('UTC') DEFAULT now() CODEC(Delta, ZSTD),
    -- By which the judge finds what is new.
    stored_at             DateTime('UTC') CODEC(Delta, ZSTD),

    started_at            DateTime64(3, 'UTC') CODEC(Delta, ZSTD),
    duration_seconds      Nullable(Float64) CODEC(ZSTD),
    transaction_uuid      String CODEC(ZSTD),
    reported_host         LowCardinality(String),
    input                 LowCardinality(String),
    puppet_version        LowCardinality(String),
    configuration_version String CODEC(ZSTD),
    code_commit           LowCardinality(String),
    code_id               String CODEC(ZSTD),
    job_id                String CODEC(ZSTD),
    status                LowCardinality(String),
    noop                  Nullable(Bool),
    environment           LowCardinality(String),
    environments          Array(LowCardinality(String)),
    synced_environments   Array(LowCardinality(String)),
    fallbacks             Array(LowCardinality(String)),
    fallback_impact       LowCardinality(String),
    cause                 LowCardinality(String),
    cause_message         String CODEC(ZSTD),
    errors                Array(String) CODEC(ZSTD),
    findings              Array(LowCardinality(String)),
    catalog_source        LowCardinality(String),
    compiler              LowCardinality(String),
    first_sync            Bool,
    plugins_removed       UInt32 CODEC(ZSTD),
    plugins_added         UInt32 CODEC(ZSTD),
    plugins_overwritten   UInt32 CODEC(ZSTD),
    plugins_restored      UInt32 CODEC(ZSTD),
    plugin_sync_seconds   Nullable(Float64) CODEC(ZSTD),
    churn_seconds         Nullable(Float64) CODEC(ZSTD),
    resources_total       Nullable(UInt32) CODEC(ZSTD),
    resources_changed     Nullable(UInt32) CODEC(ZSTD),
    resources_failed      Nullable(UInt32) CODEC(ZSTD),
    resources_skipped     Nullable(UInt32) CODEC(ZSTD),
    timings               Map(LowCardinality(String), Float64) CODEC(ZSTD),

    `slowest.resource`    Array(String) CODEC(ZSTD),
    `slowest.seconds`     Array(Float64) CODEC(ZSTD),

    `log.time`            Array(Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD),
    `log.level`           Array(LowCardinality(String)),
    `log.source`          Array(String) CODEC(ZSTD),
    `log.message`         Array(String) CODEC(ZSTD),
    `log.tags`            Array(Array(String)) CODEC(ZSTD),
    `log.manifest`        Array(String) CODEC(ZSTD),

    `event.type`          Array(LowCardinality(String)),
    `event.time`          Array(Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD),
    `event.log_line`      Array(UInt32) CODEC(Delta, ZSTD),
    `event.subject`       Array(String) CODEC(ZSTD),
    `event.property`      Array(LowCardinality(String)),
    `event.old_value`     Array(String) CODEC(ZSTD),
    `event.new_value`     Array(String) CODEC(ZSTD),
    `event.message`       Array(String) CODEC(ZSTD),
    `event.cause`         Array(LowCardinality(String)),
    `event.corrective`    Array(Bool),
    `event.manifest`      Array(String) CODEC(ZSTD),

    -- What the run left different among the plugins, and when it synced and churned.
    `drift.key`           Array(String) CODEC(ZSTD),
    `drift.lost`          Array(Bool),
    `drift.files`         Array(UInt32),
    `drift.time`          Array(Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD),
    sync_from             Nullable(DateTime64(3, 'UTC')),
    sync_to               Nullable(DateTime64(3, 'UTC')),
    churn_from            Nullable(DateTime64(3, 'UTC')),
    churn_to              Nullable(DateTime64(3, 'UTC')),

    log_text              String ALIAS lowerUTF8(arrayStringConcat(arrayConcat(`log.source`, `log.message`), '\n')),
    INDEX by_log_text log_text TYPE ngrambf_v1(5, 16384, 2, 0) GRANULARITY 1,
    INDEX by_stored_at stored_at TYPE minmax GRANULARITY 1
)
ENGINE = {{replacing "fullness"}}
PARTITION BY toDate(started_second)
ORDER BY (certname, started_second, transaction_hash)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
    -- A node's runs of one day cost a granule to read.
    index_granularity = 2048,
    -- A wide part has a file to sync for each column.
    min_bytes_for_wide_part = 67108864,
    -- A day that is one part has no copies to look for.
    min_age_to_force_merge_seconds = 3600, min_age_to_force_merge_on_partition_only = 1;
{{byNode "stored_runs"}}

CREATE OR REPLACE VIEW runs AS
SELECT
    run_id, CAST(certname AS String) AS certname, started_at, duration_seconds, transaction_uuid, reported_host, input,
    puppet_version, configuration_version, code_commit, code_id, job_id, status, noop,
    environment, environments, synced_environments,
    fallbacks, fallback_impact, cause, cause_message, errors, findings, catalog_source, compiler, first_sync,
    plugins_removed, plugins_added, plugins_overwritten, plugins_restored, plugin_sync_seconds, churn_seconds,
    resources_total, resources_changed, resources_failed, resources_skipped,
    timings, `slowest.resource` AS slowest_resources, `slowest.seconds` AS slowest_seconds,
    toDateTime(least(toFloat64(started_second) + greatest(ifNull(duration_seconds, 0), 0), toFloat64(received_at)), 'UTC') AS ended_at,
    received_at, started_second, transaction_hash
FROM stored_runs FINAL;

CREATE OR REPLACE VIEW run_logs AS
SELECT run_id, certname, started_at, line, time, level, source, message, tags, manifest, started_second, transaction_hash
FROM stored_runs FINAL
ARRAY JOIN
    arrayEnumerate(`log.level`) AS line, `log.time` AS time, `log.level` AS level, `log.source` AS source,
    `log.message` AS message, `log.tags` AS tags, `log.manifest` AS manifest;

CREATE OR REPLACE VIEW run_events AS
SELECT
    run_id, certname, started_at, position, type, time, log_line, subject, property, old_value, new_value,
    message, event_cause AS cause, corrective, manifest, started_second, transaction_hash
FROM stored_runs FINAL
ARRAY JOIN
    arrayEnumerate(`event.type`) AS position, `event.type` AS type, `event.time` AS time, `event.log_line` AS log_line,
    `event.subject` AS subject, `event.property` AS property, `event.old_value` AS old_value,
    `event.new_value` AS new_value, `event.message` AS message, `event.cause` AS event_cause,
    `event.corrective` AS corrective, `event.manifest` AS manifest;
