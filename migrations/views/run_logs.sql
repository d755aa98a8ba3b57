-- A row for each message in a run's log.
--
-- Group: runs
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | line | UInt32 | Its place in the log, from 1
-- | time | Nullable(DateTime64(3)) | When it was logged
-- | level | String | Puppet's level, such as `notice`, `warning` or `err`
-- | source | String | `Puppet`, `Facter`, or a resource's path
-- | message | String | The text
-- | tags | Array(String) | Puppet's tags
-- | manifest | String | The file and line that it came from
-- | started_second | DateTime | Its start, cut to the second. Filter by this for speed
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key

SELECT run_id, certname, started_at, line, time, level, source, message, tags, manifest, started_second, transaction_hash
FROM stored_runs FINAL
ARRAY JOIN
    arrayEnumerate(`log.level`) AS line, `log.time` AS time, `log.level` AS level, `log.source` AS source,
    `log.message` AS message, `log.tags` AS tags, `log.manifest` AS manifest
