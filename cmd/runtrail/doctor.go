package main

import (
	"log/slog"
	"os"

	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/server"
)

type doctorCommand struct {
	serveCommand
	Token config.Secret `placeholder:"@FILE" help:"A token, for a server that takes credentials."`
}

func (c *doctorCommand) Help() string {
	return "Run it as the server's user, with the server's settings. Without --config it reads the package's file. It changes nothing, and exits 1 if a step is broken."
}

func (c *doctorCommand) Run() error {
	config := c.config()
	config.Log = slog.New(slog.DiscardHandler)
	if !server.Examine(cli.UntilSignal(), config, string(c.Token), os.Stdout) {
		return exitCode(1)
	}
	return nil
}
