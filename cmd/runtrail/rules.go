package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/cli/config"
	"github.com/runtrail/runtrail/internal/server/api"
)

type rulesCommand struct {
	Check   rulesCheckCommand   `cmd:"" help:"Read files of rules, with no server, and name the line of a mistake."`
	Test    rulesTestCommand    `cmd:"" help:"Show when rules would have fired in a running server's history. Nobody is notified."`
	Builtin rulesBuiltinCommand `cmd:"" help:"Print the built-in rules, to start a file from."`
}

type rulesCheckCommand struct {
	Files []string `arg:"" name:"file" help:"YAML files of rules."`
}

func (c *rulesCheckCommand) Run() (failure error) {
	for _, path := range c.Files {
		file, err := alert.ReadFile(path)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			failure = exitCode(1)
			continue
		}
		fmt.Printf("%s: %s, no mistake\n", path, human.Count(len(file.Rules), "rule"))
		if slices.ContainsFunc(file.Rules, func(r *alert.Rule) bool { return r.SQL != "" }) {
			fmt.Println(`Their SQL has not been run: "runtrail rules test" does that.`)
		}
	}
	return failure
}

type rulesTestCommand struct {
	serverFlags
	File  string        `arg:"" optional:"" help:"YAML file of rules. By default, the built-in ones."`
	Since config.Moment `default:"7d" placeholder:"WHEN" help:"Where to begin: so long ago (${default}), or at a time in UTC."`
	Until config.Moment `default:"0s" placeholder:"WHEN" help:"Where to end, likewise. By default, now."`
}

func (c *rulesTestCommand) Run(client *api.Client) error {
	file, err := alert.ReadFile(c.File)
	if err != nil {
		return err
	}
	replay, err := client.Replay(cli.UntilSignal(), file.Content, time.Time(c.Since), time.Time(c.Until))
	if err != nil {
		return err
	}
	if err := alert.PrintReplay(os.Stdout, replay); err != nil {
		return err
	}
	if slices.ContainsFunc(replay.Rules, func(r api.ReplayedRule) bool { return r.Error != "" }) {
		return exitCode(1)
	}
	return nil
}

type rulesBuiltinCommand struct{}

func (*rulesBuiltinCommand) Run() error {
	_, err := os.Stdout.Write(alert.BuiltIn)
	return err
}
