-- A row for each property of a resource that a run changed, failed on or left pending. Previews are among them.
--
-- Group: runs
-- | run_id | String | The run
-- | certname | String | The node
-- | started_at | DateTime64(3) | When the run started
-- | environment | String | Where the run ended
-- | code_commit | String | The commit that it applied
-- | resource | String | Such as `File[/etc/motd]`
-- | class | String | The class that holds it, such as `Profile::Base`, or empty if the input does not say
-- | change | String | `intended`, `corrective` (it undid drift on the node), `pending` (in no-op) or `failed`
-- | property | String | What changed. It is empty for a refresh
-- | old_value | String | The value before
-- | new_value | String | The one that the catalog wants
-- | message | String | Puppet's words
-- | manifest | String | The file and line that declare the resource
-- | path | String | As in `run_events`
-- | started_second | DateTime | The run's start, cut to the second. Filter by this for speed
-- | transaction_hash | UInt32 | With `certname` and `started_second`, the run's key
-- | dated_second | DateTime | As in `runs`

SELECT
    {{template "run_id"}}, CAST(certname AS String) AS certname, started_at, environment, code_commit,
    resource, {{template "class_of" "containment"}} AS class,
    multiIf(type = 'resource_failed', 'failed', type = 'resource_noop', 'pending',
        -- Puppet calls no refresh corrective, even where only the undoing of drift can have called for it.
        corrective OR property = '' AND only_drift, 'corrective', 'intended') AS change,
    property, old_value, new_value, message, manifest, path, started_second, transaction_hash, {{template "dated_second"}} AS dated_second
FROM (
    SELECT
        certname, started_at, started_second, transaction_hash, received_at, environment, code_commit, `event.type`, `event.subject`, `event.containment_path`,
        `event.corrective`, `event.property`, `event.old_value`, `event.new_value`, `event.message`, `event.manifest`, `event.path`,
        has(`event.corrective`, true) AND NOT {{template "has_intended_change"}} AS only_drift
    FROM stored_runs FINAL WHERE notEmpty(`event.type`))
ARRAY JOIN
    `event.type` AS type, `event.subject` AS resource, `event.containment_path` AS containment, `event.corrective` AS corrective, `event.property` AS property,
    `event.old_value` AS old_value, `event.new_value` AS new_value, `event.message` AS message, `event.manifest` AS manifest, `event.path` AS path
WHERE type IN ('resource_changed', 'resource_failed', 'resource_noop')
