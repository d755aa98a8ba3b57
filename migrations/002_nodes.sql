-- What is known of a node beside its runs, and the view that puts it all together.

-- +goose NO TRANSACTION
-- +goose Up

-- A row for each label, so that senders with different lists add to one another.
-- An empty value says that the node no longer has the fact.
CREATE TABLE IF NOT EXISTS {{rows "stored_labels"}}
(
    certname     String,
    name         LowCardinality(String),
    value        String,
    collected_at DateTime64(3, 'UTC'),
    stored_at    DateTime('UTC')
)
ENGINE = {{replacing "collected_at"}}
ORDER BY (certname, name)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_labels"}}

CREATE OR REPLACE VIEW node_labels AS
SELECT certname, mapSort(mapFromArrays(groupArray(toString(name)), groupArray(value))) AS labels, max(collected_at) AS facts_collected_at
FROM stored_labels FINAL
WHERE value != ''
GROUP BY certname;

-- sent_at is by the node's clock, and received_at by the queue's.
CREATE TABLE IF NOT EXISTS {{rows "stored_heartbeats"}}
(
    certname        String,
    received_at     DateTime('UTC'),
    sent_at         DateTime('UTC'),
    every_seconds   UInt32,
    disabled        Bool,
    disabled_reason String,
    running_seconds UInt32
)
ENGINE = {{replacing "received_at"}}
ORDER BY certname;
{{byNode "stored_heartbeats"}}

-- What each shipper last said that it could not deliver. One in trouble says so again every hour.
CREATE TABLE IF NOT EXISTS {{rows "stored_shippers"}}
(
    certname        String,
    spool           String,
    received_at     DateTime64(6, 'UTC'),
    dropped_runs    UInt64,
    last_dropped_at Nullable(DateTime('UTC')),
    unsent_files    UInt64,
    `unsent.path`   Array(String),
    `unsent.reason` Array(String)
)
ENGINE = {{replacing "received_at"}}
ORDER BY (certname, spool)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_shippers"}}

CREATE OR REPLACE VIEW shipper_troubles AS
SELECT
    certname, spool, toDateTime(received_at, 'UTC') AS heard_at, dropped_runs, last_dropped_at,
    unsent_files, `unsent.path` AS unsent_paths, `unsent.reason` AS unsent_reasons
FROM stored_shippers FINAL
WHERE received_at > now() - INTERVAL 7 DAY AND (unsent_files > 0 OR last_dropped_at > now() - INTERVAL 7 DAY);

CREATE TABLE IF NOT EXISTS {{rows "stored_retirements"}}
(
    certname   String,
    retired    Bool,
    decided_at DateTime64(3, 'UTC')
)
ENGINE = {{replacing "decided_at"}}
ORDER BY certname
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_retirements"}}

-- The one row of settings that the views go by, which the server writes when it starts.
-- A match has an ILIKE pattern for each field that it names, and all of them must fit.
-- It is no Map, since a subquery's value of that type cannot be passed on to a shard.
CREATE TABLE IF NOT EXISTS {{rows "stored_policy"}}
(
    written_at       DateTime64(6, 'UTC'),
    node_ttl_seconds UInt64,
    short_lived      Array(Tuple(fields Array(String), patterns Array(String))),
    accepted         Array(Tuple(fields Array(String), patterns Array(String), wording String, reason String, expires DateTime('UTC')))
)
ENGINE = {{replacing "written_at"}}
ORDER BY tuple();
{{onFirstShard "stored_policy"}}

-- What a node's runs, findings and labels add up to, which ingest's judge writes again when they change.
CREATE TABLE IF NOT EXISTS {{rows "stored_nodes"}}
(
    certname               String,
    summed_at              DateTime64(6, 'UTC'),
    environment            String,
    status                 String,
    cause                  String,
    puppet_version         String,
    compiler               String,
    code_commit            String,
    last_run_id            String,
    first_run_at           DateTime64(3, 'UTC'),
    last_run_at            DateTime64(3, 'UTC'),
    last_fresh_catalog_at  Nullable(DateTime64(3, 'UTC')),
    last_ended_at          DateTime('UTC'),
    last_received_at       DateTime('UTC'),
    latest_second          DateTime('UTC'),
    runs                   UInt64,
    masterless             Bool,
    failures_in_a_row      UInt32,
    usual_interval_seconds Nullable(UInt32),
    cleared_before         DateTime64(3, 'UTC'),
    clock_skew_seconds     Nullable(Int64),
    labels                 Map(String, String),
    active                 Array(Tuple(kind String, cause String, impact String, message String)),
    -- The runs before this day can change none of the above but the counts, which are kept by day.
    settled_before         Date,
    runs_by_day            Map(Date, UInt32)
)
ENGINE = {{replacing "summed_at"}}
ORDER BY certname
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
{{byNode "stored_nodes"}}

-- The judge has seen all that was stored before this time.
CREATE TABLE IF NOT EXISTS {{rows "stored_passes"}}
(
    judged_until DateTime('UTC')
)
ENGINE = {{replacing ""}}
ORDER BY tuple();
{{onFirstShard "stored_passes"}}

-- Adds what changes with the time and the policy. docs/nodes.md gives the rules in words.
CREATE OR REPLACE VIEW nodes AS
WITH
    assumeNotNull((SELECT (argMax(node_ttl_seconds, written_at), argMax(short_lived, written_at)) FROM stored_policy)) AS policy,
    assumeNotNull((SELECT max(last_ended_at) FROM stored_nodes)) AS fleet_heard_at,
    beat.received_at AS beat_at,
    last_ended_at + toUInt32(ifNull(usual_interval_seconds + greatest(1.5 * usual_interval_seconds, 300), 0)) AS silent_from,
    now() - beat_at <= if(every_seconds > 0, 3 * every_seconds, greatest(900, 3 * ifNull(usual_interval_seconds, 0))) AS beating
SELECT
    certname, environment, status, cause, puppet_version, compiler, code_commit, labels,
    last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, last_received_at, runs, failures_in_a_row, usual_interval_seconds,
    if(usual_interval_seconds IS NOT NULL AND now() > silent_from AND NOT retired AND NOT short_lived, silent_from, NULL) AS silent_since,
    nullIf(beat_at, toDateTime(0, 'UTC')) AS last_heartbeat_at,
    multiIf(
        -- A shipper that stopped long before the node's last run says nothing of the host.
        NOT beating, if(silent_since IS NOT NULL AND beat_at >= last_ended_at - greatest(3 * every_seconds, 3600), 'host_down', 'unknown'),
        disabled, 'disabled',
        now() <= silent_from OR usual_interval_seconds IS NULL, 'running',
        running_seconds >= usual_interval_seconds, 'stuck',
        'stopped') AS agent_state,
    if(beating, beat.disabled_reason, '') AS disabled_reason,
    clock_skew_seconds,
    toBool(arrayExists(match -> arrayAll((field, pattern) -> if(field = 'certname', certname, labels[substring(field, 8)]) ILIKE pattern, match.fields, match.patterns),
        policy.2)) AS short_lived,
    toBool(by_hand.retired AND last_ended_at <= decided_at) AS retired_by_hand,
    -- By the fleet's last run, not by now, so that an archive which was just imported is not retired whole.
    toBool(retired_by_hand OR policy.1 > 0 AND greatest(
        fleet_heard_at - greatest(last_ended_at, beat_at), now() - greatest(last_received_at, beat_at)) > policy.1) AS retired,
    cleared_before,
    if(silent_since IS NULL, '', transform(agent_state, ['disabled', 'stuck', 'stopped', 'host_down'], [
        'the agent is disabled', 'a run holds the lock and does not end', 'the host is up, and its agent does not run',
        'its shipper is silent too: the host is down or cut off'], 'no shipper on the node can say why')
        || if(disabled_reason = '', '', ': ' || disabled_reason)) AS silence_reason,
    CAST(if(silent_since IS NULL, active, arrayPushBack(active, ('silent', 'silent', '', agent_state))),
        'Array(Tuple(kind String, cause String, impact String, message String))') AS active_findings
FROM stored_nodes AS n FINAL
LEFT JOIN stored_heartbeats AS beat FINAL USING (certname)
LEFT JOIN stored_retirements AS by_hand FINAL USING (certname)
-- The retention may have taken its last run.
WHERE latest_second >= (SELECT min(started_second) FROM stored_runs HAVING count() > 0);
