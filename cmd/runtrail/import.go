package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/input/importer"
	"github.com/runtrail/runtrail/internal/input/puppetdb"
	"github.com/runtrail/runtrail/internal/server/api"
)

type importCommand struct {
	serverFlags
	config.LabelsFlag
	Paths []string `arg:"" optional:"" name:"path" help:"Reports, facts, or logs of agents and servers: files or folders, gzipped or not, or - for standard input."`

	Certname string      `group:"For logs" placeholder:"NAME" help:"The node, where the input names none or only its host."`
	Compiler string      `group:"For logs" placeholder:"NAME" help:"The host that wrote Puppet Server's logs, which they do not say."`
	Time     config.Time `group:"For logs" placeholder:"TIME" help:"When the run began, where the log has no times; or roughly when, where they lack the year: '2026-03-02 14:30' or 2026-03-02T14:30:00+01:00."`
	Timezone config.Zone `group:"For logs" placeholder:"ZONE" help:"The zone of times that have none, such as Europe/Berlin or UTC. By default that of --time, or of this machine."`

	PuppetDB     config.Secret   `group:"From PuppetDB" name:"puppetdb" placeholder:"URL" help:"Copy reports and labels from this PuppetDB, newest first. Run it again to resume."`
	PuppetDBCert string          `group:"From PuppetDB" name:"puppetdb-cert" and:"key-pair" type:"path" placeholder:"FILE" help:"A client certificate, such as this node's own."`
	PuppetDBKey  string          `group:"From PuppetDB" name:"puppetdb-key" and:"key-pair" type:"path" placeholder:"FILE" help:"Its private key."`
	PuppetDBCA   string          `group:"From PuppetDB" name:"puppetdb-ca" type:"path" placeholder:"FILE" help:"The Puppet CA's certificate."`
	Since        config.Duration `group:"From PuppetDB" placeholder:"DURATION" help:"Copy only this much history, such as 2d."`
	Follow       bool            `group:"From PuppetDB" help:"Keep copying new reports."`
	PollInterval config.Duration `group:"From PuppetDB" default:"10s" placeholder:"DURATION" help:"How often --follow asks (${default})."`
}

func (c *importCommand) Help() string {
	return "Returns once the runs and their findings can be queried. Importing a run again is harmless. Exits 2 if some input was unreadable, after storing the rest."
}

func (c *importCommand) Validate() error {
	switch {
	case len(c.Paths) == 0 && c.PuppetDB == "":
		return errors.New("name some files, or a PuppetDB with --puppetdb")
	case c.Follow && c.PuppetDB == "":
		return errors.New("--follow is for --puppetdb; runtrail-shipper follows files")
	case c.PollInterval == 0:
		return errors.New("--poll-interval must be over 0")
	}
	return nil
}

func (c *importCommand) Run(client *api.Client) error {
	ctx, bar := cli.UntilSignal(), &progress{}
	imports := importer.New(client, func(origin string, reason error) { bar.say("%s: %v", origin, reason) })

	var copier *puppetdb.Copier
	var err error
	if len(c.Paths) > 0 {
		err = c.importFiles(ctx, imports, bar)
	}
	if c.PuppetDB != "" && err == nil {
		copier, err = c.importPuppetDB(ctx, imports, bar)
	}
	bar.end()
	if err == nil {
		err = imports.Finish(ctx)
	}

	counts := imports.Counts()
	fmt.Println(counts)
	if counts.TooOld > 0 {
		bar.say("To keep older runs, start runtrail serve with a longer --retention, or 0.")
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; run the same command again to import the rest")
	case err != nil:
		return err
	case c.Follow:
		slog.Info("following PuppetDB", "interval", time.Duration(c.PollInterval))
		copier.Follow(ctx, time.Duration(c.PollInterval), slog.Default())
	case counts.Unreadable > 0:
		return exitCode(2)
	}
	return nil
}

func (c *importCommand) importFiles(ctx context.Context, imports *importer.Importer, bar *progress) error {
	began, zone := c.Time.In(c.Timezone)
	clock := agentlog.ClockNear(began, zone)
	files := input.Find(c.Paths)
	bar.begin(len(files), "files")
	importing := importer.Files{
		Importer: imports, Certname: c.Certname, Time: began, Labels: c.Labels, Compiler: c.Compiler, Zone: zone,
		Done: func() { bar.add(1) },
		Guessed: func(path string, taken time.Time) {
			bar.say("%s: its times lack the year or the zone, so the first run was taken to begin at %s; --time and --timezone set them",
				path, taken.In(zone).Format(time.RFC3339))
		},
	}
	files, err := importing.ImportServerLogs(ctx, files)
	if err != nil {
		return err
	}
	return importing.Import(ctx, input.Read(files, os.Stdin, clock))
}

func (c *importCommand) importPuppetDB(ctx context.Context, imports *importer.Importer, bar *progress) (*puppetdb.Copier, error) {
	client, err := puppetdb.NewClient(puppetdb.Config{URL: string(c.PuppetDB), CertFile: c.PuppetDBCert, KeyFile: c.PuppetDBKey, CAFile: c.PuppetDBCA})
	if err != nil {
		return nil, err
	}
	copier := &puppetdb.Copier{From: client, To: imports, Labels: c.Labels, Progress: bar.add}
	if c.Since > 0 {
		copier.Since = time.Now().Add(-time.Duration(c.Since))
	}
	total, err := copier.CountReports(ctx)
	if err != nil {
		return nil, err
	}
	bar.begin(total, "reports")
	return copier, copier.Copy(ctx)
}
