package main

import (
	"os"

	"github.com/runtrail/runtrail/internal/cli/check"
	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/agentlog"
)

type checkCommand struct {
	Paths []string `arg:"" name:"path" help:"Reports, summaries, logs of agents or servers, or lookup output: files or folders, gzipped or not, or - for a paste."`
	JSON  bool     `name:"json" help:"Print an object a line, with the names of the runs view."`
}

func (c *checkCommand) Run() error {
	printer := check.Printer{Out: os.Stdout, Errors: os.Stderr, JSON: c.JSON}
	outcome, err := printer.Print(input.Read(input.Find(c.Paths), os.Stdin, agentlog.Clock{}))
	if err != nil {
		return err
	}
	return exitCode(outcome)
}
