package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/alert"
)

const (
	// settling is for the merges that catching up has set off.
	settling = 20 * time.Second
	// judgeNotesItsPlace is how soon 5689e58 writes down that it has judged the history. Stopped earlier, it begins anew.
	judgeNotesItsPlace = 65 * time.Second
	// steadyTime takes in four evaluations of the rules.
	steadyTime = 2 * time.Minute
)

type growthCommand struct {
	Nodes  int    `default:"10000" help:"Nodes, a multiple of 1,000 (${default})."`
	Days   int    `default:"30" help:"Days of history (${default})."`
	Tries  int    `default:"5" help:"How often to ask for each page (${default})."`
	Data   string `type:"path" placeholder:"DIR" help:"Keep the history here. If it is there already, it is used again. The builds work on copies."`
	Beside string `placeholder:"REV" help:"Measure an older release too: a git revision, or the path of its runtrail. It makes the history, which today's build upgrades."`
}

func (c *growthCommand) Validate() error {
	if c.Nodes < seedNodes || c.Nodes%seedNodes != 0 || c.Days < 1 || c.Tries < 1 {
		return fmt.Errorf("--nodes must be a multiple of %d, and --days and --tries at least 1", seedNodes)
	}
	return nil
}

func (c *growthCommand) Run(ctx context.Context, s site) error {
	title, today := fmt.Sprintf("%d nodes, %d days", c.Nodes, c.Days), &buildColumn{build: "Today"}
	if c.Data == "" {
		c.Data = s.path("history")
	}
	if c.Beside == "" {
		defer today.print(title)
		if err := c.provideHistory(ctx, s, today); err != nil {
			return err
		}
		return c.measure(ctx, s, today)
	}
	older, err := s.older(ctx, c.Beside)
	if err != nil {
		return err
	}
	before := &buildColumn{build: c.Beside}
	if _, err := os.Stat(c.Beside); err == nil {
		before.build = "Older"
	}
	defer today.printBeside(before, title)
	if err := c.provideHistory(ctx, older, before); err != nil {
		return err
	}
	// Today's goes first, as it is the one that may fail.
	if err := c.measure(ctx, s, today); err != nil {
		return err
	}
	return c.measure(ctx, older, before)
}

// provideHistory makes one unless it is there, and has it judged, as a site's is before an upgrade.
func (c *growthCommand) provideHistory(ctx context.Context, s site, column *buildColumn) error {
	if _, err := os.Stat(c.Data); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeHistory(ctx, c.Data, c.Nodes, c.Days); err != nil {
		return fmt.Errorf("make the history: %w", err)
	}
	server, err := s.serve(ctx, c.Data, "--retention=0", "--rules-interval=0")
	if err != nil {
		return err
	}
	judging, err := server.processes().measure(ctx, func() error { return server.drain(ctx) })
	if err == nil {
		column.add(figure{row: "Judging a new history", text: seconds(judging.time) + ", " + megabytes(judging.peakMemory)})
		err = pause(ctx, judgeNotesItsPlace)
	}
	return errors.Join(err, server.stop())
}

// measure fills a build's column, on a copy of the history.
func (c *growthCommand) measure(ctx context.Context, s site, column *buildColumn) (err error) {
	data := s.path("data")
	defer os.RemoveAll(data)
	if err := copyData(c.Data, data); err != nil {
		return fmt.Errorf("copy the history: %w", err)
	}
	began := time.Now()
	server, err := s.serve(ctx, data, "--retention=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	if err := timeStart(ctx, server, began, column); err != nil {
		return err
	}
	f, err := c.catchUp(ctx, server)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	group.Go(func() error { return f.keepRunning(running, server) })
	err = c.timeWhileRunning(running, server, f, column)
	stop()
	return errors.Join(err, group.Wait())
}

// timeStart takes in the upgrade, if an older build made the history.
func timeStart(ctx context.Context, server *runtrail, began time.Time, column *buildColumn) error {
	starting, err := server.processes().measure(ctx, func() error {
		if _, err := request(ctx, server.url+"/api/v1/nodes", nil); err != nil {
			return err
		}
		column.addTime("From the start until it answers", time.Since(began))
		return errors.Join(server.drain(ctx), server.waitForDiagnoses(ctx), server.drain(ctx))
	})
	if err != nil {
		return err
	}
	column.addTime("From the start until the history is judged", time.Since(began))
	column.addBytes("Memory meanwhile", starting.peakMemory)
	runs, err := server.stored(ctx)
	disk, diskErr := diskUse(server.data)
	column.add(figure{row: "Stored runs", text: fmt.Sprint(runs)})
	column.addBytes("Disk", uint64(disk))
	return errors.Join(err, diskErr)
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

func (c *growthCommand) timeWhileRunning(ctx context.Context, server *runtrail, f *fleet, column *buildColumn) error {
	// Judging the runs that it caught up on is no part of the steady work.
	if err := errors.Join(server.client.Finish(ctx, time.Now()), pause(ctx, settling)); err != nil {
		return err
	}
	steady, err := server.processes().measure(ctx, func() error { return pause(ctx, steadyTime) })
	if err != nil {
		return err
	}
	cores := steady.cpu.Seconds() / steady.time.Seconds()
	column.add(figure{row: "Ingest, the judge and the rules", text: fmt.Sprintf("%.2f cores", cores), value: cores})
	column.addBytes("Their memory", steady.peakMemory)
	if err := timeRules(ctx, server, column); err != nil {
		return err
	}
	if err := timeVerdicts(ctx, server, f, column); err != nil {
		return err
	}
	viewing, err := server.processes().measure(ctx, func() error { return c.timePages(ctx, server, column) })
	if err != nil {
		return err
	}
	column.addBytes("Memory with the pages", viewing.peakMemory)
	return timeViewers(ctx, server, column)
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

func timeRules(ctx context.Context, server *runtrail, column *buildColumn) error {
	status, err := getJSON[alert.Status](ctx, server.url+"/api/v1/alerts")
	for _, rule := range status.Rules {
		if rule.Error != "" {
			return fmt.Errorf("the rule %s fails: %s", rule.Name, rule.Error)
		}
		if rule.Seconds > 0 {
			column.addTime("The rule "+rule.Name, time.Duration(rule.Seconds*float64(time.Second)))
		}
	}
	return err
}
