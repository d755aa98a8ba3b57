-- The stored findings of some kinds, with those that were taken back, and the runs' own findings that can explain them.
SELECT * FROM stored_findings FINAL
WHERE started_second >= least({since:DateTime('UTC')}, toDateTime({{.OwnSince}}, 'UTC')) AND started_second < {until:DateTime('UTC')}
  {{with .Nodes}}AND certname IN {{list .}}{{end}}
  AND if(kind IN ({{range .Kinds}}'{{.Kind}}', {{end}}''), started_second >= {since:DateTime('UTC')},
    started_second >= {{.OwnSince}} AND holds AND NOT compared)
ORDER BY subject
