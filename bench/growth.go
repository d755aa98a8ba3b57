package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/run"
)

// settling is for the merges and the passes that the history has set off.
const settling = 80 * time.Second

type growthCommand struct {
	Nodes int    `default:"10000" help:"Nodes, a multiple of 1,000 (${default})."`
	Days  int    `default:"30" help:"Days of history (${default})."`
	Tries int    `default:"7" help:"How often to ask for each page (${default})."`
	Data  string `type:"path" placeholder:"DIR" help:"Keep the history here. If it is there already, it is used again."`
}

func (c *growthCommand) Validate() error {
	if c.Nodes < seedNodes || c.Nodes%seedNodes != 0 || c.Days < 1 || c.Tries < 1 {
		return fmt.Errorf("--nodes must be a multiple of %d, and --days and --tries at least 1", seedNodes)
	}
	return nil
}

func (c *growthCommand) Run(ctx context.Context, s site) (err error) {
	if c.Data == "" {
		c.Data = s.path("data")
	}
	if _, err := os.Stat(c.Data); errors.Is(err, fs.ErrNotExist) {
		if err := s.makeHistory(ctx, c.Data, c.Nodes, c.Days); err != nil {
			return fmt.Errorf("make the history: %w", err)
		}
	}
	server, err := s.serve(ctx, c.Data, "--retention=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	progress("waiting for the nodes' state and the findings")
	judging, err := server.processes().measure(ctx, func() error { return server.drain(ctx) })
	if err != nil {
		return err
	}
	runs, err := server.stored(ctx)
	disk, diskErr := diskUse(c.Data)
	if err := errors.Join(err, diskErr); err != nil {
		return err
	}
	printHead(fmt.Sprintf("%d nodes, %d days", c.Nodes, c.Days), "")
	printRow("Stored runs", fmt.Sprint(runs))
	printRow("Disk", megabytes(uint64(disk)))
	printRow("Judging the history", seconds(judging.time)+", "+megabytes(judging.peakMemory))

	f, err := c.catchUp(ctx, server)
	if err != nil {
		return err
	}
	if err := c.timeWhileRunning(ctx, server, f); err != nil {
		return err
	}
	return timeArrival(ctx, server, f)
}

// catchUp stores the runs that the fleet has made since the history ends.
func (c *growthCommand) catchUp(ctx context.Context, server *runtrail) (*fleet, error) {
	behind, err := server.number(ctx, "SELECT now() - toDateTime(max(last_run_at)) FROM nodes")
	if err != nil {
		return nil, err
	}
	f, err := newFleet(c.Nodes, behind*c.Nodes/int(runInterval.Seconds()))
	if err != nil {
		return nil, err
	}
	if err := share(ctx, clients, f.due(), server.submit); err != nil {
		return nil, err
	}
	return f, server.waitForQueue(ctx)
}

// timeArrival posts a run, and waits until its node's page has it as the last.
func timeArrival(ctx context.Context, server *runtrail, f *fleet) error {
	var times []time.Duration
	for range 3 {
		if err := pause(ctx, 10*time.Second); err != nil {
			return err
		}
		began, one := time.Now(), f.due()[0]
		receipt, err := server.client.Report(ctx, one.body)
		if err != nil {
			return err
		}
		err = waitUntil(ctx, 50*time.Millisecond, func() (bool, error) {
			page, err := getJSON[nodeAnswer](ctx, server.url+"/api/v1/nodes/"+one.certname)
			return page.Node.LastRunID == receipt.RunID, err
		})
		if err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	printRow("From a report to its node's page, at worst", seconds(slices.Max(times)))
	return nil
}

type nodeAnswer struct {
	Node struct {
		LastRunID string `json:"last_run_id"`
	}
}

func (c *growthCommand) timeWhileRunning(ctx context.Context, server *runtrail, f *fleet) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return f.keepRunning(running, server) })

	_ = pause(running, settling) // The next one fails too.
	idle, err := server.processes().measure(running, func() error { return pause(running, time.Minute) })
	if err == nil {
		printRow("Ingest, the judge and the rules", fmt.Sprintf("%.2f cores, %s", idle.cpu.Seconds()/idle.time.Seconds(), megabytes(idle.peakMemory)))
		var viewing cost
		viewing, err = server.processes().measure(running, func() error { return c.timePages(running, server) })
		printRow("Memory with the pages", megabytes(viewing.peakMemory))
	}
	if err == nil {
		err = timeRules(running, server)
	}
	stop()
	return errors.Join(err, group.Wait())
}

// keepRunning posts the reports at the fleet's own pace, until ctx ends.
func (f *fleet) keepRunning(ctx context.Context, server *runtrail) error {
	for pause(ctx, 200*time.Millisecond) == nil {
		if err := share(ctx, clients, f.due(), server.submit); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func (c *growthCommand) timePages(ctx context.Context, server *runtrail) error {
	middle := time.Now().Add(-time.Duration(c.Days) * 12 * time.Hour).UTC()
	churning, err := getJSON[struct {
		Runs []struct {
			RunID    string `json:"run_id"`
			Certname string
		}
	}](ctx, server.url+"/api/v1/runs?finding=plugin_churn&limit=1&range=24h")
	if err != nil {
		return err
	}
	lastNodes, err := getJSON[struct{ Next string }](ctx, server.url+"/api/v1/nodes?sort=certname&order=desc")
	if err != nil {
		return err
	}
	for _, page := range [][2]string{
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
	} {
		took, err := median(c.Tries, func() error {
			_, err := request(ctx, server.url+page[1], nil)
			return err
		})
		if err != nil {
			return err
		}
		printRow(page[0], seconds(took))
	}
	return nil
}

func timeRules(ctx context.Context, server *runtrail) error {
	status, err := getJSON[alert.Status](ctx, server.url+"/api/v1/alerts")
	for _, rule := range status.Rules {
		if rule.Error != "" {
			return fmt.Errorf("the rule %s fails: %s", rule.Name, rule.Error)
		}
		if rule.Seconds > 0 {
			printRow("The rule "+rule.Name, fmt.Sprintf("%.3g s", rule.Seconds))
		}
	}
	return err
}
