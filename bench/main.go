// Command bench measures Runtrail, alone and beside PuppetDB. Run it from a clone, on Linux.
// docs/performance.md has the method and the results.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/runtrail/runtrail/internal/base/ballast"
	"github.com/runtrail/runtrail/internal/store/chdb"
)

type commands struct {
	Compare compareCommand `cmd:"" help:"Store the same reports in Runtrail and in PuppetDB, and ask both the same questions."`
	Growth  growthCommand  `cmd:"" help:"Time the pages, the metrics and the rules on a large fleet, while its runs arrive."`
	Reading readingCommand `cmd:"" help:"Time the reading of YAML reports, by each route."`
	Shipper shipperCommand `cmd:"" help:"Measure a shipper, and a fleet of them that returns at once."`

	Scratch string `type:"existingdir" default:"/var/tmp" placeholder:"DIR" help:"Where to keep the data meanwhile (${default}). It must be on a real disk."`
}

func main() {
	chdb.MainIfChild()
	defer ballast.Take()() // The load is made on the same cores.
	var flags commands
	cli := kong.Parse(&flags, kong.Name("bench"), kong.Description("Measures Runtrail, alone and beside PuppetDB."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	cli.BindTo(ctx, (*context.Context)(nil))

	site, err := newSite(ctx, flags.Scratch)
	if err == nil {
		err = cli.Run(site)
	}
	site.remove()
	stop()
	cli.FatalIfErrorf(err)
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// printHead begins a table in Markdown.
func printHead(cells ...string) {
	fmt.Println()
	printRow(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func seconds(d time.Duration) string { return fmt.Sprintf("%.3g s", d.Seconds()) }

func megabytes(bytes uint64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// median times something after one try that warms it up.
func median(tries int, do func() error) (time.Duration, error) {
	var times []time.Duration
	for range tries + 1 {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	return slices.Sorted(slices.Values(times[1:]))[tries/2], nil
}

// waitUntil asks at every interval.
func waitUntil(ctx context.Context, interval time.Duration, done func() (bool, error)) error {
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if err := pause(ctx, interval); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
