package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/cli/gate"
	"github.com/runtrail/runtrail/internal/server/api"
)

type deployFlags struct {
	serverFlags
	Environment string `required:"" placeholder:"NAME" help:"Puppet's environment."`
	Commit      string `required:"" placeholder:"SHA" help:"The commit, by 7 or more of its digits."`
}

func (f deployFlags) deploy() api.Announcement {
	return api.Announcement{Environment: f.Environment, Commit: f.Commit}
}

type deployedCommand struct{ deployFlags }

func (c *deployedCommand) Help() string {
	return "Runtrail finds deploys in the reports. This adds their exact times, and the commits that compile for nobody. Run it once the code is on the compilers."
}

func (c *deployedCommand) Run(client *api.Client) error {
	return client.Announce(context.Background(), c.deploy())
}

type waitCommand struct {
	deployFlags
	Nodes   []string        `sep:"none" placeholder:"PATTERN" help:"Only these nodes, such as web*,db01. Each name must fit one."`
	Label   []string        `sep:"none" placeholder:"NAME=VALUE" help:"Only the nodes with this label. It can be given several times."`
	Min     gate.Quota      `default:"100%" placeholder:"SHARE" help:"How many of them must have the commit: a share, or a number (${default})."`
	Timeout config.Duration `default:"1h" placeholder:"DURATION" help:"How long to wait (${default}); 0 asks once."`
	JSON    bool            `name:"json" help:"Print the result as one JSON object."`
}

func (c *waitCommand) Help() string {
	return "It exits 0 once enough nodes have the commit and it broke none, 1 if it broke one, 2 if Runtrail cannot be asked, and 3 if time runs out."
}

// Validate is for a variable that a pipeline has left unset, which would otherwise choose other nodes.
func (c *waitCommand) Validate() error {
	for _, value := range slices.Concat(c.Nodes, c.Label) {
		if value = strings.Trim(value, ", "); value == "" || strings.HasSuffix(value, "=") {
			return fmt.Errorf("--nodes and --label need a value, and %q has none", value)
		}
	}
	return nil
}

func (c *waitCommand) Run() error {
	client, err := c.ProvideClient()
	result := gate.Result{Outcome: gate.CannotAsk, Summary: fmt.Sprint(err)}
	if err == nil {
		result = gate.Gate{
			Client: client, Deploy: c.deploy(), Filters: url.Values{"nodes": {strings.Join(c.Nodes, ",")}, "label": c.Label}, Min: c.Min, Timeout: time.Duration(c.Timeout),
			Progress: func(line string) { fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), human.OneLine(line)) },
		}.Wait(context.Background())
	}
	switch {
	case c.JSON:
		_ = json.NewEncoder(os.Stdout).Encode(result) // The exit code tells it all the same.
	case result.Outcome == gate.CannotAsk:
		fmt.Fprint(os.Stderr, result.Text())
	default:
		fmt.Print(result.Text())
	}
	return exitCode(result.Outcome)
}
