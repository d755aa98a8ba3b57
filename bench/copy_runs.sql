-- Copies the seed's runs, with their logs and events, to other nodes and an earlier day.
INSERT INTO stored_runs
COPIES
SELECT seed.* REPLACE (
    node AS certname, commit AS code_commit,
    seed.started_second - back AS started_second, seed.started_at - back AS started_at,
    seed.started_second - back + toUInt32(ifNull(duration_seconds, 0)) AS received_at,
    arrayMap(time -> time - back, seed.`log.time`) AS `log.time`,
    arrayMap(time -> time - back, seed.`event.time`) AS `event.time`,
    arrayMap(time -> time - back, seed.`drift.time`) AS `drift.time`,
    seed.sync_from - back AS sync_from, seed.sync_to - back AS sync_to, seed.churn_from - back AS churn_from, seed.churn_to - back AS churn_to)
FROM seed_runs AS seed
WHERE wanted
SETTINGS min_insert_block_size_bytes = 0, max_insert_threads = 1
