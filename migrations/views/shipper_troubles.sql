-- A row for each shipper that has files which it cannot send, or has lost a run in the last week. See [Delivery](delivery.md).
--
-- Group: nodes
-- | certname | String | The name of its certificate, or else of its host
-- | spool | String | Its spool's folder
-- | heard_at | DateTime | When it last said so. After a week without a word it leaves this view
-- | dropped_runs | UInt64 | The runs that it has ever lost to a full spool
-- | last_dropped_at | Nullable(DateTime) | When it lost the last
-- | unsent_files | UInt64 | Spool files that are set aside, and reports that it cannot read
-- | unsent_paths | Array(String) | The first ten of them
-- | unsent_reasons | Array(String) | The reason for each

SELECT
    certname, spool, toDateTime(received_at, 'UTC') AS heard_at, dropped_runs, last_dropped_at,
    unsent_files, `unsent.path` AS unsent_paths, `unsent.reason` AS unsent_reasons
FROM stored_shippers FINAL
WHERE received_at > now() - INTERVAL 7 DAY AND (unsent_files > 0 OR last_dropped_at > now() - INTERVAL 7 DAY)
