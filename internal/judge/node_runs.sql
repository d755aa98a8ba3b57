WITH {{list .}} AS judged_nodes
SELECT * EXCEPT ended_at FROM ({{forJudge "node_runs"}}) ORDER BY certname
