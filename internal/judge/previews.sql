-- The runs that have become previews, or have ceased to be.
WITH {{list .}} AS judged_nodes
SELECT certname, started_second, transaction_hash, max(arrived) AS received_at, toBool(max(is_now)) AS holds
FROM (
    SELECT certname, started_second, transaction_hash, received_at AS arrived, true AS is_now FROM ({{forJudge "preview_runs"}})
    UNION ALL
    SELECT certname, started_second, transaction_hash, received_at, false FROM stored_previews FINAL
    WHERE stored_previews.holds AND certname IN judged_nodes AND started_second >= {since:DateTime('UTC')})
GROUP BY certname, started_second, transaction_hash
HAVING count() = 1
