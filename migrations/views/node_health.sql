-- A row for each node, with its true health.
--
-- Group: nodes
-- Also the columns of: nodes
-- | certname | String | The node
-- | health | String | `failed`, `silent`, `degraded`, `ok` or `retired`
-- | findings | Array(String) | The kinds that are active on it, and not accepted
-- | accepted | Array(String) | The kinds that are active, and accepted

SELECT
    certname,
    multiIf(retired, 'retired', has(findings, 'silent'), 'silent', failures_in_a_row > 0, 'failed', notEmpty(findings), 'degraded', 'ok') AS health,
    findings,
    arraySort(arrayDistinct(arrayExcept(arrayFilter(kind -> NOT retired, active_findings.kind), findings))) AS accepted,
    * EXCEPT (certname, findings)
FROM (
    SELECT *, arraySort(arrayDistinct(arrayFilter(found -> NOT retired AND {{template "accepted_reason" "found."}} = '', active_problems).kind)) AS findings
    FROM nodes)
