-- A row for each time that a commit took charge of an environment, by being new there or by a rollback. It follows the
-- runs within seconds.
--
-- Group: detections
-- | environment | String | The environment
-- | code_commit | String | The commit
-- | took_over_at | DateTime | When it took charge
-- | first_run_id | String | The first run to get it then

-- A compiler's fresh catalogs fall into streaks of one commit. The order of two commits can have been settled at
-- any time, so this reads the whole history, as the judge has summed it up: the first catalog of each minute, and of each streak.
WITH
    {{template "deploy_grace"}} AS grace,
    minutes AS
    (
        SELECT
            served.environment AS environment, served.compiler AS compiler, served.commit AS commit,
            toInt64(served.first_second) AS at, served.first_run_id AS first_run_id,
            lagInFrame(commit, 1, '') OVER (
                PARTITION BY environment, compiler ORDER BY at, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS previous
        FROM stored_half_hours FINAL
        ARRAY JOIN commits AS served
    ),
    streaks AS
    (
        SELECT
            environment, compiler, commit, min(at) AS began, max(at) - began AS lasted, min(first_run_id) AS run_id, argMin(previous, at) AS prior,
            min(began) OVER (PARTITION BY environment) AS history_began,
            min(began) OVER (PARTITION BY environment, commit) AS appeared,
            began > min(began) OVER (PARTITION BY environment, compiler, commit) AS returns,
            leadInFrame(commit, 1, '') OVER (
                PARTITION BY environment, compiler ORDER BY streak ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING) AS next
        FROM (
            SELECT *, sum(commit != previous) OVER (PARTITION BY environment, compiler ORDER BY at, commit ROWS UNBOUNDED PRECEDING) AS streak
            FROM minutes)
        GROUP BY environment, compiler, commit, streak
    ),
    compared AS
    (
        SELECT
            *,
            -- Of two commits that were both there from the start, neither is known to be the newer.
            if(appeared - history_began >= grace, appeared, history_began) AS rank,
            lagInFrame(rank, 1, rank) OVER (
                PARTITION BY environment, compiler ORDER BY began, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prior_rank,
            lagInFrame(appeared, 1, appeared) OVER (
                PARTITION BY environment, compiler ORDER BY began, commit ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS prior_appeared
        FROM streaks
    )
SELECT environment, commit AS code_commit, toDateTime(if(prior = '' OR mixed AND began = appeared, rank, began), 'UTC') AS took_over_at, run_id AS first_run_id
FROM (
    SELECT
        *,
        -- Workers that disagree keep taking turns. In a deploy or a rollback they soon stop.
        returns AND began >= prior_appeared + grace AS late_return,
        maxIf(began, late_return) OVER nearby - minIf(began, late_return) OVER nearby >= grace AS mixed
    FROM compared
    WINDOW nearby AS (PARTITION BY environment, compiler, commit ORDER BY began RANGE BETWEEN 21600 PRECEDING AND 21600 FOLLOWING))
WHERE began = appeared
   OR rank > prior_rank AND returns
   OR rank <= prior_rank AND prior != '' AND (NOT mixed OR lasted >= if(next = prior, 6, 1) * 3600)
