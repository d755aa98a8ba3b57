-- A row for each problem and node, with the problem's state on that node.
--
-- Group: findings
-- | problem_id | String | The problem
-- | certname | String | The node
-- | state | String | `active`, `accepted`, `retired` (the node is) or `cleared`

SELECT
    {{template "problem_id" "problem"}} AS problem_id, certname, {{template "states"}}[
        {{template "standing"}}] AS state
FROM ({{template "standings" true}}) AS p
GROUP BY problem, certname
