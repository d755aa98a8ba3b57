WITH {{list .}} AS judged_nodes
SELECT * FROM ({{forJudge "node_runs"}}) ORDER BY certname
