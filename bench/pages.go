package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	// answerLife is longer than a server may keep an answer. No page is asked for again within it, so none comes from a cache.
	answerLife = 6 * time.Second
	viewers    = 30
)

type page struct{ row, path string }

// timePages goes round the pages, and gives the median of each.
func (c *growthCommand) timePages(ctx context.Context, server *runtrail, column *buildColumn) error {
	pages, err := c.pages(ctx, server)
	if err != nil {
		return err
	}
	times, answered := make([][]time.Duration, len(pages)), make([]time.Time, len(pages))
	for range c.Tries {
		for i, page := range pages {
			if err := pause(ctx, time.Until(answered[i].Add(answerLife))); err != nil {
				return err
			}
			began := time.Now()
			if _, err := request(ctx, server.url+page.path, nil); err != nil {
				return err
			}
			times[i], answered[i] = append(times[i], time.Since(began)), time.Now()
		}
	}
	for i, page := range pages {
		column.addTime(page.row, middleOf(times[i]))
	}
	return nil
}

func middleOf(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func (c *growthCommand) pages(ctx context.Context, server *runtrail) ([]page, error) {
	middle := time.Now().Add(-time.Duration(c.Days) * 12 * time.Hour).UTC()
	churning, err := getJSON[struct {
		Runs []struct {
			RunID    string `json:"run_id"`
			Certname string
		}
	}](ctx, server.url+"/api/v1/runs?finding=plugin_churn&limit=1&range=24h")
	if err != nil {
		return nil, err
	}
	lastNodes, err := getJSON[struct{ Next string }](ctx, server.url+"/api/v1/nodes?sort=certname&order=desc")
	if err != nil {
		return nil, err
	}
	return append([]page{
		{"Overview", "/"},
		{"Findings", "/findings"},
		{"Nodes", "/nodes"},
		{"Nodes, the last page", "/nodes?sort=certname&after=" + lastNodes.Next},
		{"A node", "/nodes/" + churning.Runs[0].Certname},
		{"Runs", "/runs"},
		{"Runs, halfway down", "/runs?after=" + run.ID{Certname: certname(0), Second: middle}.String()},
		{"A run that churned", "/runs/" + churning.Runs[0].RunID},
		{"Change window", "/change-window"},
		{"Alerts", "/alerts"},
		{"Delivery", "/delivery"},
		{"SQL", "/sql"},
		{"`/metrics`", "/metrics"},
		{"Overview, 30 days", "/?range=30d"},
		{"Findings, 30 days", "/findings?range=30d&state=any"},
		{"Log search, 30 days: a text in 2% of the runs", "/runs?range=30d&text=" + url.QueryEscape("cached catalog")},
		{"Log search, 30 days: a text in none", "/runs?range=30d&text=" + url.QueryEscape("No space left on device")},
	}, deployPages(ctx, server)...), nil
}

// timeViewers has them ask for one overview, whose answer they can share, and then each for a range of their own.
func timeViewers(ctx context.Context, server *runtrail, column *buildColumn) error {
	alone := column.find("Overview").value
	for _, crowd := range []struct {
		row  string
		path func(viewer int) string
	}{
		{fmt.Sprintf("Overview, %d viewers at once", viewers), func(int) string { return "/" }},
		{fmt.Sprintf("Overview, %d viewers with a range each", viewers), func(viewer int) string {
			return "/?since=" + time.Now().UTC().Add(-24*time.Hour+time.Duration(viewer)*7*time.Minute).Format(time.RFC3339)
		}},
	} {
		var times []time.Duration
		// A quick build has up to three rounds, as one alone may meet a pass of the judge.
		for began := time.Now(); len(times) < 3*viewers && time.Since(began) < 3*answerLife; {
			round, err := viewAtOnce(ctx, server, crowd.path)
			if err != nil {
				return err
			}
			times = append(times, round...)
		}
		worst := slices.Max(times)
		column.addLimitedTime(crowd.row+": the median", middleOf(times))
		column.addLimitedTime(crowd.row+": the worst", worst)
		if worst < rowLimit {
			column.add(figure{row: crowd.row + ": the worst against one viewer", text: fmt.Sprintf("%.1f times", worst.Seconds()/alone)})
		}
	}
	return nil
}

// viewAtOnce returns each viewer's time. One who is refused asks again, until [rowLimit].
func viewAtOnce(ctx context.Context, server *runtrail, path func(viewer int) string) ([]time.Duration, error) {
	if err := pause(ctx, answerLife); err != nil {
		return nil, err
	}
	began, times := time.Now(), make([]time.Duration, viewers)
	limited, stop := context.WithTimeout(ctx, rowLimit)
	defer stop()
	var (
		viewing sync.WaitGroup
		refused sync.Once
	)
	for viewer := range viewers {
		viewing.Go(func() {
			_ = waitUntil(limited, time.Second, func() (bool, error) { // Its time says if it gave up.
				_, err := request(limited, server.url+path(viewer), nil)
				if err != nil && !errors.Is(err, limited.Err()) {
					refused.Do(func() { progress("a viewer asks again: %.200v", err) })
				}
				return err == nil, nil
			})
			times[viewer] = time.Since(began)
		})
	}
	viewing.Wait()
	return times, context.Cause(ctx)
}

// deployPages has none for a release that lacks them.
func deployPages(ctx context.Context, server *runtrail) []page {
	latest, err := getJSON[struct{ Deploys []api.Announcement }](ctx, server.url+api.DeploysPath+"?limit=2")
	if err != nil || len(latest.Deploys) == 0 {
		return nil
	}
	last := latest.Deploys[len(latest.Deploys)-1]
	deploy := last.Environment + "/" + last.Commit
	return []page{
		{"Warnings", "/warnings"},
		{"Run time", "/run-time"},
		{"Deploys", "/deploys"},
		{"Deploys, 30 days", "/deploys?range=30d"},
		{"A deploy", "/deploys/" + deploy},
		{"One question of runtrail wait", api.RolloutPath + deploy},
		{"Changes", "/changes"},
		{"Changes, 30 days", "/changes?range=30d"},
	}
}
