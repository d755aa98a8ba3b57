-- A row for each thing that happened in a run.
--
-- Group: runs
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | position | UInt32 | Its place among the run's events, from 1
-- | type | String | `fallback`, `environment_switch`, `plugin_removed`, `plugin_added`, `plugin_overwritten`, `plugin_error`, `connection_error`, `catalog_error`, `report_error`, `other_error`, `fact_error`, `empty_variable`, `resource_changed`, `resource_failed`, `resource_noop`, `resource_audited` or `refresh_missed`
-- | time | Nullable(DateTime64(3)) | When it happened
-- | log_line | UInt32 | The line of `run_logs` that shows it, or 0
-- | subject | String | The resource, path, fallback, fact or variable. For a `catalog_error`, the Hiera key that it lacked, if any
-- | property | String | The resource's property; `likely` for a fallback or a missed refresh that a log only suggests
-- | old_value | String | The value or environment before
-- | new_value | String | The one after
-- | message | String | Puppet's words
-- | cause | String | That of an error or a fallback
-- | corrective | Bool | The change undid drift on the node
-- | manifest | String | The file and line that declare the resource, or that an error names
-- | started_second | DateTime | Its start, cut to the second. Filter by this for speed
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | reason | String | The [reason](reasons.md) of an error or a fallback
-- | evidence | String | The line that decides it, such as a command's or a service's own, if the message is not that line
-- | skipped | UInt32 | How many resources are known to have been skipped because this one failed
-- | class | String | The class that holds the resource, such as `Profile::Base`, or empty if the input does not say
-- | path | String | That of a file with a title of its own, where the log has it from a backup or a diff

SELECT
    run_id, certname, started_at, position, type, time, log_line, subject, property, old_value, new_value,
    message, event_cause AS cause, corrective, manifest, started_second, transaction_hash, event_reason AS reason, evidence, skipped,
    {{template "class_of" "containment"}} AS class, path
FROM stored_runs FINAL
ARRAY JOIN
    arrayEnumerate(`event.type`) AS position, `event.type` AS type, `event.time` AS time, `event.log_line` AS log_line,
    `event.subject` AS subject, `event.property` AS property, `event.old_value` AS old_value,
    `event.new_value` AS new_value, `event.message` AS message, `event.cause` AS event_cause,
    `event.corrective` AS corrective, `event.manifest` AS manifest,
    `event.reason` AS event_reason, `event.evidence` AS evidence, `event.skipped` AS skipped, `event.containment_path` AS containment, `event.path` AS path
