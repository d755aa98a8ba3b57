-- For each kind, the nodes on which it can have changed: those that its view suspects, and those that have it from since on.
-- The kind '' has the nodes with findings of a run's own, and 'preview' those that may have previews.
WITH {{list .Nodes}} AS judged_nodes
SELECT kind, groupUniqArray(toString(certname)) AS certnames
FROM (
    SELECT certname, arrayJoin(arrayFilter((kind, suspect) -> suspect,
        ['preview'{{range .Kinds}}, '{{.Kind}}'{{end}}],
        [{{suspect "preview_runs"}}{{range .Kinds}},
        {{.Suspect}}{{end}}])) AS kind
    FROM {{template "recent_history"}} AND certname IN judged_nodes
    GROUP BY certname
    UNION ALL
    SELECT certname, if(compared, toString(kind), '') FROM stored_findings
    WHERE started_second >= {since:DateTime('UTC')} AND certname IN judged_nodes)
GROUP BY kind
