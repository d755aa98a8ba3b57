-- The runs' own findings that hold although the run is a preview, or the other way round.
SELECT * FROM stored_findings FINAL
WHERE certname IN {{list .}} AND started_second >= {since:DateTime('UTC')} AND NOT compared
  AND if((certname, started_second, transaction_hash) IN (
    SELECT certname, started_second, transaction_hash FROM stored_previews FINAL WHERE holds), holds, of_preview)
