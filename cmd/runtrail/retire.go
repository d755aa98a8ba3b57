package main

import (
	"context"
	"errors"

	"github.com/runtrail/runtrail/internal/server/api"
)

type retireCommand struct {
	serverFlags
	Certnames []string `arg:"" name:"certname" help:"The nodes."`
	Undo      bool     `help:"Take the retirement back."`
}

func (c *retireCommand) Help() string {
	return "A retired node keeps its runs, but is not silent and does not count in the fleet's health. It comes back when it reports again."
}

func (c *retireCommand) Run(client *api.Client) error {
	var failures []error
	for _, certname := range c.Certnames {
		failures = append(failures, client.Retire(context.Background(), certname, !c.Undo))
	}
	return errors.Join(failures...)
}
