package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store/backup"
)

type backupCommand struct {
	serverFlags
	File string `arg:"" type:"path" help:"Where to write it, such as runtrail.zip. One that is there is replaced once the new one is whole."`
}

func (c *backupCommand) Run(client *api.Client) error {
	if info, err := os.Stat(c.File); c.File == "-" || err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: name one, such as runtrail.zip", c.File)
	}
	if _, err := os.Stat(filepath.Dir(c.File)); err != nil {
		return err
	}
	content, err := client.Backup(cli.UntilSignal())
	if err != nil {
		return err
	}
	defer content.Close()
	manifest, err := backup.Save(c.File, content)
	if err == nil {
		fmt.Printf("%s has %s.\n", c.File, human.Count(manifest.Runs, "run"))
	}
	return err
}

type restoreCommand struct {
	File string `arg:"" type:"path" help:"A backup, of this release or an earlier one."`
	dataFlags
	clickHouseFlags
	layoutFlags
}

func (c *restoreCommand) Help() string {
	return "Run it as the server's user, before the server starts on that store. It refuses a store that has runs. Without --config it reads the package's file."
}

func (c *restoreCommand) Run() error {
	file, err := backup.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	config := configOf(server.Everything, c.dataFlags, c.clickHouseFlags, c.layoutFlags)
	place := config.DataDir
	if config.ClickHouseURL != "" {
		place = "the database of --clickhouse"
	}
	runs, err := server.Restore(cli.UntilSignal(), config, file)
	if err == nil {
		fmt.Printf("Restored %s into %s, as of %s.\n", human.Count(runs, "run"), place, file.TakenAt.Format(time.RFC3339))
	}
	return err
}
