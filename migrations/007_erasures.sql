-- When each node was last erased, so that an import from PuppetDB does not copy it back.

-- +goose NO TRANSACTION
-- +goose Up

CREATE TABLE IF NOT EXISTS {{rows "stored_erasures"}}
(
    -- The SHA-256 of the certname, in hex. The name itself is part of what is erased.
    node_hash String,
    erased_at DateTime('UTC')
)
ENGINE = {{replacing "erased_at"}}
ORDER BY node_hash
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{onFirstShard "stored_erasures"}}
