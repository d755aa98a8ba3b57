-- Sums up again the days that lie between two times. One whose findings were all taken back gets an empty row.
INSERT INTO stored_problem_days
SELECT day, now64(6), groupArrayIf((problem, first, last), holds)
FROM (
    SELECT toDate(started_second) AS day, problem, holds, min(started_at) AS first, max(started_at) AS last
    FROM stored_findings FINAL
    WHERE toDate(started_second) >= toDate(toDateTime(SINCE, 'UTC')) AND started_second < UNTIL
    GROUP BY day, problem, holds)
GROUP BY day
