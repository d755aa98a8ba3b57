-- What Puppet Server logs, the warnings of agents, when certificates expire, where the time of runs goes, and since when a node is as it is.

-- +goose NO TRANSACTION
-- +goose Up

-- A row is a compile with its lines, or without a certname one line that belongs to none.
CREATE TABLE IF NOT EXISTS {{rows "stored_compiles"}}
(
    certname           LowCardinality(String),
    logged_at          DateTime64(3, 'UTC') CODEC(Delta, ZSTD),
    line_id            UInt32,
    started_second     DateTime('UTC') CODEC(Delta, ZSTD),
    received_at        DateTime('UTC') CODEC(Delta, ZSTD),
    compiler           LowCardinality(String),
    -- The length of the compiler's name. Of two copies, that with the fuller name stays.
    named              UInt8,
    outcome            LowCardinality(String),
    environment        LowCardinality(String),
    seconds            Float64 CODEC(ZSTD),
    omitted_lines      UInt32 CODEC(ZSTD),
    error              String CODEC(ZSTD),
    reason             LowCardinality(String),
    remedy             String CODEC(ZSTD),

    `log.time`         Array(Nullable(DateTime64(3, 'UTC'))) CODEC(ZSTD),
    `log.level`        Array(LowCardinality(String)),
    `log.source`       Array(String) CODEC(ZSTD),
    `log.message`      Array(String) CODEC(ZSTD),

    `warning.id`       Array(UInt64) CODEC(ZSTD),
    `warning.log_line` Array(UInt32) CODEC(ZSTD),
    `warning.message`  Array(String) CODEC(ZSTD),
    `warning.manifest` Array(String) CODEC(ZSTD),
    `warning.kind`     Array(LowCardinality(String)),
    `warning.reason`   Array(LowCardinality(String)),
    `warning.once`     Array(Bool) CODEC(ZSTD)
)
ENGINE = {{replacing "named"}}
PARTITION BY toDate(started_second)
ORDER BY (certname, logged_at, line_id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
    index_granularity = 2048, min_bytes_for_wide_part = 67108864,
    min_age_to_force_merge_seconds = 3600, min_age_to_force_merge_on_partition_only = 1;
{{byNode "stored_compiles"}}

-- The few entries of a server's log that tell whether a variable in Hiera is still empty. The judge reads all of them.
CREATE TABLE IF NOT EXISTS {{rows "stored_variables"}}
(
    certname        String,
    logged_at       DateTime64(3, 'UTC'),
    line_id         UInt32,
    stored_at       DateTime('UTC'),
    compiler        String,
    named           UInt8,
    environment     String,
    empty_variables Array(String),
    set_variables   Array(String),
    restarted       Bool
)
ENGINE = {{replacing "named"}}
ORDER BY (certname, logged_at, line_id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_variables"}}

-- A row for each certificate or revocation list that a host has had.
CREATE TABLE IF NOT EXISTS {{rows "stored_certificates"}}
(
    certname      String,
    kind          LowCardinality(String),
    written_at    DateTime('UTC'),
    expires_at    DateTime('UTC'),
    valid_from    DateTime('UTC'),
    subject       String,
    renew_seconds UInt32,
    read_at       DateTime('UTC'),
    stored_at     DateTime('UTC')
)
ENGINE = {{replacing "read_at"}}
ORDER BY (certname, kind, written_at, expires_at)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_certificates"}}

{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS `warning.id`       Array(UInt64) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `warning.log_line` Array(UInt32) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `warning.message`  Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `warning.manifest` Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `warning.kind`     Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `warning.reason`   Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `warning.once`     Array(Bool) CODEC(ZSTD);
{{end}}
{{range copiesOf "stored_half_hours" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS run_times
    Array(Tuple(environment String, compiler String, runs UInt64, seconds Float64, timings Map(String, Float64))) CODEC(ZSTD);
{{end}}
{{range copiesOf "stored_heartbeats" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS disabled_at Nullable(DateTime('UTC'));
{{end}}
-- A spell is a node's runs in a row, within one day, that have the same environment, agent and no-op setting.
{{range copiesOf "stored_nodes" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS usual_environment String DEFAULT environment,
    ADD COLUMN IF NOT EXISTS environment_since Nullable(DateTime('UTC')),
    ADD COLUMN IF NOT EXISTS version_since     Nullable(DateTime('UTC')),
    ADD COLUMN IF NOT EXISTS noop_since        Nullable(DateTime('UTC')),
    ADD COLUMN IF NOT EXISTS spells Array(Tuple(first DateTime('UTC'), runs UInt32, environment String, puppet_version String, noop Bool)) CODEC(ZSTD);
{{end}}
