-- The deploys that were announced, the paths of files that have titles of their own, and the sums of run time.

-- +goose NO TRANSACTION
-- +goose Up

{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS `event.path` Array(String) CODEC(ZSTD);
{{end}}
{{range copiesOf "stored_half_hours" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS timed_runs UInt64, ADD COLUMN IF NOT EXISTS run_seconds Float64;
{{end}}
CREATE TABLE IF NOT EXISTS {{rows "stored_announcements"}}
(
    environment  String,
    code_commit  String,
    announced_at DateTime('UTC')
)
ENGINE = {{replacing "announced_at"}}
ORDER BY (environment, announced_at, code_commit)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{onFirstShard "stored_announcements"}}
