package main

import (
	"context"
	"fmt"
	"os/signal"
	"syscall"

	"github.com/runtrail/runtrail/internal/base/ballast"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/telemetry"
)

type serveCommand struct {
	dataFlags
	receiverFlags
	ingestFlags
	NoIngest bool `help:"Leave new runs in the queue, so that the store stands still while it is moved."`
	webFlags
	gateFlags
	natsFlags
	clickHouseFlags
	layoutFlags
}

func (c *serveCommand) Help() string {
	return "For a URL that holds a secret, give @FILE, which stands for that file's content. Files of passwords, tokens and certificates are read again when they change."
}

func (c *serveCommand) config() server.Config {
	config := configOf(server.Everything, c.dataFlags, c.receiverFlags, c.ingestFlags, c.webFlags, c.gateFlags, c.natsFlags, c.clickHouseFlags, c.layoutFlags)
	config.NoIngest = c.NoIngest
	return config
}

func (c *serveCommand) Run() error { return serve(c.config()) }

func serve(config server.Config) error {
	ctx := cli.UntilSignal()
	s, stop, err := startServer(ctx, config)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer stop()
	if s.NATSURL != "" {
		fmt.Println("Shippers: ", s.NATSURL)
	}
	switch {
	case config.Role != server.Ingest:
		fmt.Println("Dashboard:", s.URL)
	case s.URL != "":
		fmt.Println("Ingesting, and listening at:", s.URL)
	default:
		fmt.Println("Ingesting.")
	}
	return s.Wait(ctx)
}

// unlessStopped drops the error of work that was told to stop.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

// startServer also turns on the process's traces. Stop ends both.
func startServer(ctx context.Context, config server.Config) (s *server.Server, stop func(), err error) {
	if config.Alerts.File+config.AcceptedFile+config.TLSCert != "" || config.Access.On() {
		signal.Ignore(syscall.SIGHUP) // People send it to reload, which happens by itself.
	}
	dropBallast := ballast.Take()
	flush, err := telemetry.Start(ctx, "runtrail", config.Log)
	if err != nil {
		return nil, nil, err
	}
	s, err = server.Start(ctx, config)
	return s, func() {
		s.Close()
		flush()
		dropBallast()
	}, err
}
