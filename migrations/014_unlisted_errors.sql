-- The keys of a run's errors beyond those that it lists, so that a deploy's new error is seen among any number of old ones.

-- +goose NO TRANSACTION
-- +goose Up

{{range copiesOf "stored_runs" -}}
ALTER TABLE {{.}} ADD COLUMN IF NOT EXISTS unlisted_error_keys Array(UInt64) CODEC(ZSTD);
{{end}}
