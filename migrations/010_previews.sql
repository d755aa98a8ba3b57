-- No-op runs, what an alert counted, and the reports that were refused.

-- +goose NO TRANSACTION
-- +goose Up

{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS resources_pending UInt32 CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS imported          Bool CODEC(ZSTD);
{{end}}
-- Every range asks which runs came from the future.
ALTER TABLE {{rows "stored_runs"}} ADD INDEX IF NOT EXISTS by_lead toInt64(started_second) - toInt64(received_at) TYPE minmax GRANULARITY 16;
ALTER TABLE {{rows "stored_runs"}} MATERIALIZE INDEX by_lead;

-- A finding of a preview does not hold. It is marked, because a late run can show that the run was none.
{{range copiesOf "stored_findings" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS of_preview Bool;
{{end}}
{{range copiesOf "stored_nodes" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS noop              Bool,
    ADD COLUMN IF NOT EXISTS resources_pending UInt32,
    ADD COLUMN IF NOT EXISTS heard_at          DateTime('UTC') DEFAULT last_received_at,
    ADD COLUMN IF NOT EXISTS moved_at          DateTime('UTC'),
    ADD COLUMN IF NOT EXISTS moved_from        String,
    ADD COLUMN IF NOT EXISTS imported          Bool,
    ADD COLUMN IF NOT EXISTS live              Bool DEFAULT true;
{{end}}
-- How many runs the node had, for a run that arrives within the same second.
{{range copiesOf "stored_retirements" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS known_runs UInt64 DEFAULT 4294967295;
{{end}}
{{range copiesOf "stored_half_hours" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS early_runs UInt64;
{{end}}
CREATE TABLE IF NOT EXISTS {{rows "stored_previews"}}
(
    certname         String,
    started_second   DateTime('UTC'),
    transaction_hash UInt32,
    received_at      DateTime('UTC'),
    holds            Bool
)
ENGINE = {{replacing ""}}
ORDER BY (certname, started_second, transaction_hash)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_previews"}}

-- The runs that an alert has counted, or its nodes with no run. Those of its worst reading have a second row.
CREATE TABLE IF NOT EXISTS {{rows "stored_evidence"}}
(
    alert_id   String,
    at_peak    Bool,
    certname   String,
    run_second DateTime('UTC'),
    run_hash   UInt32,
    counted_at DateTime('UTC')
)
ENGINE = {{replacing "counted_at"}}
ORDER BY (alert_id, at_peak, certname, run_second, run_hash)
TTL counted_at + INTERVAL 400 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_evidence"}}

-- A row counts the refusals of one sender for one reason, in one process and for up to a day.
CREATE TABLE IF NOT EXISTS {{rows "stored_refusals"}}
(
    first_at DateTime64(6, 'UTC'),
    last_at  DateTime64(6, 'UTC'),
    sender   String,
    status   UInt16,
    reason   String,
    reports  UInt64
)
ENGINE = {{replacing ""}}
ORDER BY (first_at, sender, status)
TTL toDateTime(last_at) + INTERVAL 8 DAY
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{onFirstShard "stored_refusals"}}
