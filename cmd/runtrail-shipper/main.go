// Command runtrail-shipper sends Puppet's reports to Runtrail, from a node or a server.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	shipper "github.com/runtrail/runtrail/agent-shipper"
	"github.com/runtrail/runtrail/internal/config"
	"github.com/runtrail/runtrail/internal/telemetry"
)

type flags struct {
	config.Flag
	NATS       config.Secret `name:"nats" default:"nats://127.0.0.1:4222" placeholder:"URL" help:"Where runtrail serve, or your own NATS, listens (${default}). With tls:// it logs in with Puppet's certificate. @FILE reads the URL from a file."`
	Spool      string        `default:"${spool}" type:"path" placeholder:"DIR" help:"Where runs wait until NATS has them (${default})."`
	SpoolLimit config.Size   `default:"1GiB" placeholder:"SIZE" help:"The size at which the spool takes no more (${default}); 0 is none."`
	Report     string        `xor:"source" type:"path" placeholder:"FILE" help:"The agent's last_run_report.yaml. By default it is looked for in the usual places."`
	ReportsDir string        `xor:"source" type:"path" placeholder:"DIR" help:"On a server, its reportdir: send every stored report, then follow the tree."`
	FactsDir   string        `type:"path" placeholder:"DIR" help:"On a server, its facts folder (server_data/facts or yaml/facts): send each node's labels, and follow them."`
	config.LabelsFlag
	Heartbeat config.Duration `default:"5m" placeholder:"DURATION" help:"On a node, how often to say that the host is up and whether the agent is disabled (${default}); 0 is never."`
	Once      bool            `help:"Send what is there and exit, for cron or a timer. Not for postrun_command, which runs before the report is written."`
	config.SSLFlags
	config.RedactFlags
	config.NATSFlags
}

func main() {
	var f flags
	cli := config.Parse(&f, "runtrail-shipper", "Sends Puppet's reports to Runtrail, from a node or a server.",
		kong.Vars{"spool": config.StateDir("runtrail-shipper")})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends it at once.
	log := telemetry.Logger()
	flush, err := telemetry.Start(ctx, "runtrail-shipper", log)
	cli.FatalIfErrorf(err)
	err = shipper.Run(ctx, shipper.Config{
		NATS: f.NATSAt(f.NATS), SSL: f.SSL(), SpoolDir: f.Spool, SpoolLimit: int64(f.SpoolLimit), Redaction: f.Redaction(),
		Report: f.Report, ReportsDir: f.ReportsDir,
		FactsDir: f.FactsDir, Labels: f.Labels, Heartbeat: time.Duration(f.Heartbeat), Once: f.Once, Log: log,
	})
	stop()
	flush()
	cli.FatalIfErrorf(err)
}
