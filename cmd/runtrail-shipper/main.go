// Command runtrail-shipper sends Puppet's reports to Runtrail, from a node or a server.
package main

import (
	"cmp"
	"context"
	"os"
	"time"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

type flags struct {
	config.Flags
	NATS       config.Secret `name:"nats" default:"nats://127.0.0.1:4222" placeholder:"URL" help:"Where runtrail serve, or your own NATS, listens (${default}). With tls:// it logs in with Puppet's certificate. @FILE reads the URL from a file."`
	Spool      string        `type:"path" placeholder:"DIR" help:"Where runs wait until NATS has them (/var/lib/runtrail-shipper for root, else ~/.local/share/runtrail-shipper; on Windows below ProgramData)."`
	SpoolLimit config.Size   `default:"1GiB" placeholder:"SIZE" help:"The size at which the spool takes no more (${default}); 0 is none."`
	Report     string        `xor:"source" type:"path" placeholder:"FILE" help:"The agent's last_run_report.yaml. By default it is looked for in the usual places."`
	ReportsDir string        `xor:"source" type:"path" placeholder:"DIR" help:"On a server, its reportdir: send every stored report, then follow the tree."`
	FactsDir   string        `type:"path" placeholder:"DIR" help:"On a server, its facts folder (server_data/facts or yaml/facts): send each node's labels, and follow them."`
	ServerLog  string        `type:"path" placeholder:"FILE" help:"On a server, its puppetserver.log: send its warnings and failed compiles, and follow it through rotation."`
	DeleteSent bool          `help:"Delete each report in --reports-dir once the queue has it, and it is two minutes old. Those older than the server's --retention stay."`
	config.LabelsFlag
	Heartbeat config.Duration    `default:"5m" placeholder:"DURATION" help:"On a node, how often to say that the host is up and whether the agent is disabled (${default}); 0 is never."`
	Once      bool               `help:"Send what is there and exit, for cron or a timer. Not for postrun_command, which runs before the report is written."`
	Check     bool               `packaged:"" help:"Walk the way from the report to the queue, name the first broken step with its fix, and exit. Without --config it reads the package's file."`
	SSL       puppetssl.Settings `embed:""`
	config.RedactFlags
	Login queue.Address `embed:""`
}

var program = config.Program{
	Name: "runtrail-shipper", Description: "Sends Puppet's reports to Runtrail, from a node or a server.", PackagedFile: "/etc/runtrail/shipper.yaml",
}

func (f *flags) config() shipper.Config {
	f.Login.URL = string(f.NATS)
	return shipper.Config{
		NATS: f.Login, SSL: f.SSL, Redaction: f.Redaction(),
		SpoolDir: cmp.Or(f.Spool, config.StateDir(program.Name)), SpoolLimit: int64(f.SpoolLimit),
		Report: f.Report, ReportsDir: f.ReportsDir, DeleteSent: f.DeleteSent, FactsDir: f.FactsDir, ServerLog: f.ServerLog, Labels: f.Labels,
		PuppetLayouts: puppetconf.Packaged(), Heartbeat: time.Duration(f.Heartbeat), Once: f.Once, Log: telemetry.Logger(),
	}
}

func (f *flags) ship(ctx context.Context) error {
	config := f.config()
	flush, err := telemetry.Start(ctx, program.Name, config.Log)
	if err != nil {
		return err
	}
	defer flush()
	return shipper.Run(ctx, config)
}

func main() {
	var f flags
	command := program.Parse(&f)
	if !f.Check {
		command.FatalIfErrorf(cli.RunService(program.Name, f.ship))
		return
	}
	sound, err := shipper.Check(context.Background(), f.config(), os.Stdout)
	if command.FatalIfErrorf(err); !sound {
		os.Exit(1)
	}
}
