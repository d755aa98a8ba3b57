package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/importer"
	"github.com/runtrail/runtrail/internal/inputs"
	"github.com/runtrail/runtrail/internal/queue"
)

type importCommand struct {
	serverFlag
	Paths []string `arg:"" name:"path" help:"Files or folders, gzipped or not, or - for standard input."`
}

func (c *importCommand) Help() string {
	return "Returns once the runs can be queried. Importing a run again is harmless. Exits 2 if some input was unreadable, after storing the rest."
}

func (c *importCommand) Run() error {
	client, err := api.NewClient(c.Server)
	if err != nil {
		return err
	}
	files := inputs.Find(c.Paths)
	bar := newProgressBar(len(files), "files")
	imports := importer.New(client, func(origin string, reason error) {
		_ = bar.Clear()
		fmt.Fprintln(os.Stderr, human.OneLine(fmt.Sprintf("%s: %v", origin, reason)))
	})
	err = importFiles(context.Background(), imports, files, bar)
	_ = bar.Clear()

	counts := imports.Counts()
	fmt.Println(counts)
	if counts.TooOld > 0 {
		fmt.Fprintln(os.Stderr, "To keep older runs, start runtrail serve with a longer --retention, or 0.")
	}
	if err == nil && counts.Unreadable > 0 {
		return exitCode(2)
	}
	return err
}

func importFiles(ctx context.Context, imports *importer.Importer, files []inputs.File, bar *progressbar.ProgressBar) error {
	for result := range inputs.Read(files, os.Stdin) {
		if result.Err != nil {
			imports.Reject(result.Path, result.Err)
		} else if err := imports.Add(ctx, result.Path, queue.Record{Run: result.Run}); err != nil {
			return err
		}
		_ = bar.Add(1) // It fails only if the terminal does.
	}
	return imports.Flush(ctx)
}

// newProgressBar draws on standard error, if that is a terminal.
func newProgressBar(total int, unit string) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription("Importing"),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString(unit),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
}
