package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli/table"
	"github.com/runtrail/runtrail/internal/input"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/server/api"
)

type sqlCommand struct {
	serverFlags
	Query  string `arg:"" help:"ClickHouse SQL, or - to read it from standard input. Try: SHOW TABLES"`
	Format string `enum:"table,csv,jsonl" default:"table" placeholder:"FORMAT" help:"How to print the rows: table, csv or jsonl (${default})."`
}

var formats = map[string]func(io.Writer, api.SQLResult) error{"table": table.Text, "csv": table.CSV, "jsonl": table.JSONLines}

func (c *sqlCommand) Run(client *api.Client) error {
	if c.Query == input.Stdin {
		text, err := puppet.ReadText(os.Stdin)
		if err != nil {
			return fmt.Errorf("standard input: %w", err)
		}
		c.Query = string(text)
	}
	result, err := client.SQL(context.Background(), c.Query)
	if err != nil {
		return err
	}
	if err := formats[c.Format](os.Stdout, result); err != nil {
		return err
	}
	if result.Truncated {
		fmt.Fprintf(os.Stderr, "The result was cut at %s.\n", human.Count(len(result.Rows), "row"))
	}
	return nil
}
