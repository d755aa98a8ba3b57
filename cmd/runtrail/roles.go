package main

import (
	"errors"
	"fmt"

	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/migrations"
)

type migrateCommand struct {
	clickHouseFlags
	layoutFlags
	natsFlags
}

func (c *migrateCommand) Help() string {
	return "Run one at a time, ahead of the ingest and web of a new release. It is harmless to repeat. The streams are left to those roles unless --nats is given."
}

func (c *migrateCommand) Validate() error {
	if c.ClickHouse == "" {
		return errors.New("give it --clickhouse; runtrail serve migrates the embedded one by itself")
	}
	return nil
}

func (c *migrateCommand) Run() error {
	layout, err := server.Migrate(cli.UntilSignal(), configOf(server.Everything, c.clickHouseFlags, c.layoutFlags, c.natsFlags))
	if err == nil {
		fmt.Printf("The schema has version %d, for %s.\n", migrations.Latest(), layout)
	}
	return err
}

// roleFlags are what ingest and web share.
type roleFlags struct {
	natsFlags
	clickHouseFlags
	receiverFlags
}

func (f *roleFlags) Validate() error {
	if f.NATS == "" || f.ClickHouse == "" {
		return errors.New("a role needs both --nats and --clickhouse; runtrail serve embeds them")
	}
	return nil
}

func (f *roleFlags) serve(role server.Role, own flagSet) error {
	return serve(configOf(role, f.natsFlags, f.clickHouseFlags, f.receiverFlags, own))
}

type ingestCommand struct {
	roleFlags
	ingestFlags
}

func (c *ingestCommand) Run() error { return c.serve(server.Ingest, c.ingestFlags) }

type webCommand struct {
	roleFlags
	webFlags
}

func (c *webCommand) Run() error { return c.serve(server.Web, c.webFlags) }
