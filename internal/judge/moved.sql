-- The half hours whose count of the runs from the future is out of date.
SELECT groupUniqArray(time) FROM stored_half_hours FINAL
WHERE early_runs > 0 AND (time, early_runs) NOT IN (
    SELECT toStartOfInterval(received_at, INTERVAL 30 MINUTE) AS half_hour, count() FROM stored_runs FINAL
    WHERE certname IN (SELECT certname FROM {{template "early_runs"}}) AND {{template "clock_ahead"}} AND NOT {{template "is_preview"}}
    GROUP BY half_hour)
