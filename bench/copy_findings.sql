-- Copies what the seed's runs show alone. The judge works out the rest.
INSERT INTO stored_findings
COPIES
SELECT seed.* REPLACE (
    node AS certname, commit AS code_commit,
    seed.started_second - back AS started_second, seed.started_at - back AS started_at,
    seed.ended_at - back AS ended_at, seed.ended_at - back AS received_at)
FROM seed_findings AS seed
WHERE wanted
SETTINGS min_insert_block_size_bytes = 0, max_insert_threads = 1
