-- A row for each run. What the input does not say is null, or empty for text.
--
-- Group: runs
-- | run_id | String | Start second, hash of the transaction UUID, and node: `20261110T000807Z-486691b6-web01.example.com`
-- | certname | String | The node
-- | started_at | DateTime64(3) | By the agent's clock
-- | duration_seconds | Nullable(Float64) | The length of the whole run
-- | transaction_uuid | String | As Puppet gives it
-- | reported_host | String | The report's own name for the node, where its shipper's certificate has another
-- | input | String | `report`, `log` or `summary`
-- | puppet_version | String | The agent's version
-- | configuration_version | String | The catalog's version, as Puppet gives it
-- | code_commit | String | The first 7 characters of the commit, where the version names one
-- | code_id | String | That of a static catalog
-- | job_id | String | That of the orchestrator's job
-- | status | String | Puppet's own: `failed`, `changed`, `unchanged`; or `unknown`
-- | noop | Nullable(Bool) | Whether it was a no-op run
-- | environment | String | Where the run ended. After a failed fallback that is the configured one, so group by that of `nodes`
-- | environments | Array(String) | Those that it was in, in order
-- | synced_environments | Array(String) | Those that it synced plugins against, in order
-- | fallbacks | Array(String) | Its [fallbacks](findings.md#fallback)
-- | fallback_impact | String | The worst that came of them: `no_fresh_catalog`, `wrong_environment`, `churn` or `none`
-- | cause | String | The first thing that went wrong, such as `forbidden`, or `none`
-- | cause_message | String | Puppet's words for it
-- | errors | Array(String) | The errors that cost it the catalog or a resource, without the parts that are known to vary. After 100, [one stands for the rest](findings.md#problems)
-- | findings | Array(String) | The kinds that it shows alone. `run_findings` has all
-- | catalog_source | String | `server`, `cache`, `local` (`puppet apply`) or `none`
-- | compiler | String | The name in `Catalog compiled by` or in the version; else the `server_list` entry; else PuppetDB's producer
-- | first_sync | Bool | The node had no plugins before this run
-- | plugins_removed | UInt32 | Log lines that remove a plugin. A removed folder is one line
-- | plugins_added | UInt32 | Log lines that add one
-- | plugins_overwritten | UInt32 | Log lines that overwrite one
-- | plugins_restored | UInt32 | Files put back within the run
-- | plugin_sync_seconds | Nullable(Float64) | The time of all its syncs
-- | churn_seconds | Nullable(Float64) | The time lost to churn within the run. `plugin_churn` adds churn across runs
-- | resources_total | Nullable(UInt32) | Resources in the catalog
-- | resources_changed | Nullable(UInt32) | Those that changed
-- | resources_failed | Nullable(UInt32) | Those that failed
-- | resources_skipped | Nullable(UInt32) | Those that were skipped
-- | timings | Map(String, Float64) | Puppet's timings in seconds, by name. Those of a report are to the millisecond, but for total
-- | slowest_resources | Array(String) | The ten slowest, slowest first
-- | slowest_seconds | Array(Float64) | The time of each
-- | ended_at | DateTime | Its start plus its length, or `received_at` if that is earlier. Alerts and metrics go by this
-- | received_at | DateTime | When the queue took it
-- | started_second | DateTime | Its start, cut to the second. Filter by this for speed
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | clock_ahead | Bool | It started well after it arrived, so its node's clock was ahead
-- | dated_second | DateTime | `started_second`, or `received_at` if the clock was ahead. Pages' ranges and lists go by this
-- | resources_pending | UInt32 | The resources that no-op kept from changing or from being refreshed
-- | preview | Bool | It is a [preview](nodes.md#no-op-runs), which counts for no finding, rate or chart
-- | worst_fallback | String | The first that it has of `cached_catalog`, `environment_missing`, `node_definition` and `server_failover`
-- | reason | String | The [reason](reasons.md) of what made it fail, or else of what else it shows wrong. It is `unknown` for an error that Runtrail does not know, and empty for a clean run
-- | remedy | String | What to do about that, in this run's terms

SELECT
    run_id, CAST(certname AS String) AS certname, started_at, duration_seconds, transaction_uuid, reported_host, input,
    puppet_version, configuration_version, code_commit, code_id, job_id, status, noop,
    environment, environments, synced_environments,
    fallbacks, fallback_impact, cause, cause_message, errors, findings, catalog_source, compiler, first_sync,
    plugins_removed, plugins_added, plugins_overwritten, plugins_restored, plugin_sync_seconds, churn_seconds,
    resources_total, resources_changed, resources_failed, resources_skipped,
    timings, `slowest.resource` AS slowest_resources, `slowest.seconds` AS slowest_seconds,
    {{template "ended_at"}} AS ended_at,
    received_at, started_second, transaction_hash, toBool({{template "clock_ahead"}}) AS clock_ahead, {{template "dated_second"}} AS dated_second,
    resources_pending, toBool({{template "is_preview"}}) AS preview, {{template "worst_fallback"}} AS worst_fallback, reason, remedy
FROM stored_runs FINAL
