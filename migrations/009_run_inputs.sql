-- What it takes to diagnose a stored run again, once the rules are newer.

-- +goose NO TRANSACTION
-- +goose Up

-- The defaults are for the runs that are there already. The first rules diagnosed them, and their inputs were not kept.
{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS rules_version            UInt16 DEFAULT 1 CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS whole_input              Bool CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS stated_environment       LowCardinality(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS cached_catalog_status    LowCardinality(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS server_used              LowCardinality(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS producer                 LowCardinality(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS other_resource_counts    Map(LowCardinality(String), UInt32) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `event.containment_path` Array(Array(String)) CODEC(ZSTD);
{{end}}
-- The days whose runs have been diagnosed again. A run that came out the same was not written, and has its old rules_version.
CREATE TABLE IF NOT EXISTS {{rows "stored_rediagnoses"}}
(
    day           Date,
    rules_version UInt16,
    -- It covers the runs that were stored before this.
    stored_before DateTime('UTC')
)
ENGINE = {{replacing "stored_before"}}
ORDER BY (rules_version, day)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{onFirstShard "stored_rediagnoses"}}
