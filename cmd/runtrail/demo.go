package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync/atomic"
	"time"

	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/judge/policy"
)

type demoCommand struct {
	serveCommand
	Nodes int `default:"300" placeholder:"N" help:"How many nodes to simulate (${default})."`
	Days  int `default:"3" placeholder:"N" help:"How many days of history to simulate (${default})."`
}

func (c *demoCommand) Help() string {
	return "The demo keeps its data in a new temporary folder, inside --data if that is given, and removes it when it ends."
}

func (c *demoCommand) Validate() error {
	if c.NATS != "" || c.ClickHouse != "" {
		return errors.New("the demo keeps its made-up runs away from real ones, so it takes neither --nats nor --clickhouse")
	}
	if c.Nodes < 1 || c.Days < 1 {
		return errors.New("--nodes and --days must be at least 1")
	}
	return nil
}

func (c *demoCommand) Run() (err error) {
	ctx := cli.UntilSignal()
	config := c.config()
	// Each node's older runs are a step, and judging them counts for half as many again.
	var steps atomic.Int64
	config.Simulated, config.Simulating = true, func() float64 { return float64(steps.Load()) / float64(c.Nodes*3/2+1) }
	config.Policy.Accepted = []policy.Acceptance{{
		Match:  policy.Match{"kind": "fallback", "impact": "none", "labels.role": "mail"},
		Reason: "The mail relays set their environment, and are denied the node request on purpose.", Expires: time.Now().AddDate(0, 3, 0),
	}}
	if config.DataDir, err = scratchFolder(c.Data); err != nil {
		return fmt.Errorf("make the demo's folder: %w", err)
	}
	defer os.RemoveAll(config.DataDir)

	s, stop, err := startServer(ctx, config)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer stop()
	client := s.OwnClient()

	config.Log.Info("simulating a fleet", "nodes", c.Nodes, "days", c.Days)
	fleet := fleetsim.New(c.Nodes, c.Days)
	if err = fleet.SendLatest(ctx, client); err == nil {
		fmt.Println("Dashboard:", s.URL)
		bar := &progress{}
		bar.begin(c.Nodes, "the nodes' older runs")
		err = fleet.SendOlder(ctx, client, func() { steps.Add(1); bar.add(1) })
		bar.end()
	}
	if err == nil {
		steps.Store(math.MaxInt32)
		fmt.Println("History:   complete")
		fleet.KeepRunning(ctx, client, config.Log)
	}
	return unlessStopped(ctx, err)
}

func scratchFolder(parent string) (string, error) {
	if parent != "" {
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(parent, "runtrail-demo-")
}
