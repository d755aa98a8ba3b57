-- What the judge keeps so that a page has little to work out.

-- +goose NO TRANSACTION
-- +goose Up

-- The runs that started in each half hour, summed up. The judge writes a row again, whole, when any of them changes.
CREATE TABLE IF NOT EXISTS {{rows "stored_half_hours"}}
(
    time                DateTime('UTC'),
    summed_at           DateTime64(6, 'UTC'),
    runs                UInt64,
    fallback_runs       UInt64,
    harmful_runs        UInt64,
    node_definition     UInt64,
    cached_catalog      UInt64,
    server_failover     UInt64,
    environment_missing UInt64,
    by_worst            Map(String, UInt64),
    failed              UInt64,
    changed             UInt64,
    unchanged           UInt64,
    -- The first fresh catalog of each minute, for each commit that a compiler served in it.
    commits             Array(Tuple(environment String, compiler String, commit String, first_second DateTime('UTC'), first_run_id String)) CODEC(ZSTD),
    problems            Array(Tuple(
        problem UInt64, first DateTime64(3, 'UTC'), last DateTime64(3, 'UTC'), runs UInt64, churn_runs UInt64, churn_seconds Float64)) CODEC(ZSTD)
)
ENGINE = {{replacing "summed_at"}}
ORDER BY time
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, index_granularity = 128;
{{onFirstShard "stored_half_hours"}}

{{range copiesOf "stored_problem_days" -}}
DROP TABLE IF EXISTS {{.}} SYNC;
{{end}}
-- The defaults are for the rows that are there already, until the judge has written them again.
{{range copiesOf "stored_nodes" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS silent_at Nullable(DateTime('UTC'))
    DEFAULT last_ended_at + toUInt32(usual_interval_seconds + greatest(1.5 * usual_interval_seconds, 300));
{{end}}
{{range copiesOf "stored_findings" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS across_runs Bool DEFAULT compared AND detail != 'within the run';
{{end}}
-- The digest of the rules that the judge went by.
{{range copiesOf "stored_passes" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS rules String;
{{end}}
