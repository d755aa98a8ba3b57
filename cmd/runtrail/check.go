package main

import (
	"os"

	"github.com/runtrail/runtrail/internal/check"
	"github.com/runtrail/runtrail/internal/inputs"
)

type checkCommand struct {
	Paths []string `arg:"" name:"path" help:"Files or folders, gzipped or not, or - for standard input."`
	JSON  bool     `name:"json" help:"Print an object a line, with the names of the runs view."`
}

func (c *checkCommand) Run() error {
	printer := check.Printer{Out: os.Stdout, Errors: os.Stderr, JSON: c.JSON}
	outcome, err := printer.Print(inputs.Read(inputs.Find(c.Paths), os.Stdin))
	if err != nil {
		return err
	}
	return exitCode(outcome)
}
