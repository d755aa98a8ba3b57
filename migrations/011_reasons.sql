-- The precise reason of what went wrong, the problems' histories, and what administrators accept in the dashboard.

-- +goose NO TRANSACTION
-- +goose Up

-- The defaults are for the rows that are there already, until they have been diagnosed and judged again.
{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS reason           LowCardinality(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS remedy           String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS error_keys       Array(UInt64) DEFAULT arrayMap(error -> cityHash64(error), errors) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `event.reason`   Array(LowCardinality(String)) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `event.evidence` Array(String) CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS `event.skipped`  Array(UInt32) CODEC(ZSTD);
{{end}}
{{range copiesOf "stored_findings" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS reason      LowCardinality(String),
    ADD COLUMN IF NOT EXISTS fingerprint UInt64 CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS remedy      String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS manifest    String CODEC(ZSTD),
    ADD COLUMN IF NOT EXISTS evidence    String CODEC(ZSTD);
ALTER TABLE {{.}} MODIFY COLUMN
    problem UInt64 MATERIALIZED if(fingerprint = 0, cityHash64(cause, message, impact = 'none'), cityHash64(fingerprint, impact = 'none')) CODEC(ZSTD);
{{end}}
-- active_problems has an entry for each of active. A bout lasts from a problem's first run on the node until it clears there.
{{range copiesOf "stored_nodes" -}}
ALTER TABLE {{.}}
    ADD COLUMN IF NOT EXISTS active_problems Array(Tuple(reason String, problem UInt64))
        DEFAULT arrayMap(found -> ('', cityHash64(found.2, found.4, found.3 = 'none')), active),
    ADD COLUMN IF NOT EXISTS bouts Array(Tuple(problem UInt64, first DateTime64(3, 'UTC'), last DateTime64(3, 'UTC'), cleared_at DateTime64(3, 'UTC'))) CODEC(ZSTD);
{{end}}
-- A row for each node that an acceptance names, so that erasing the node takes it. One for all nodes has no certname.
CREATE TABLE IF NOT EXISTS {{rows "stored_acceptances"}}
(
    acceptance_id String,
    certname      String,
    problem_id    String,
    title         String,
    reason        String,
    expires_at    DateTime('UTC'),
    accepted_by   String,
    accepted_at   DateTime('UTC'),
    undone        Bool,
    undone_by     String
)
ENGINE = {{replacing "undone"}}
ORDER BY (acceptance_id, certname)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_acceptances"}}
