package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/testenv/samples"
)

type readingCommand struct {
	Resources []int  `default:"300,2000" help:"The sizes of Puppet 7's reports (${default})."`
	Megabytes int    `default:"1000" help:"How much to read of each size, by each route (${default}). An older release gets a fifth."`
	Beside    string `placeholder:"REV" help:"Measure an older release too: a git revision, or the path of its runtrail."`
}

// mostFiles bounds the small reports.
const mostFiles = 10_000

func (c *readingCommand) Run(ctx context.Context, s site) error {
	const title = "Reports a second"
	today, before := &buildColumn{build: "Today"}, &buildColumn{build: c.Beside}
	if err := c.measure(ctx, s, today, c.Megabytes); err != nil || c.Beside == "" {
		today.print(title)
		return err
	}
	defer today.printBeside(before, title)
	older, err := s.older(ctx, c.Beside)
	if err != nil {
		return err
	}
	return c.measure(ctx, older, before, c.Megabytes/5)
}

func (c *readingCommand) measure(ctx context.Context, s site, column *buildColumn, megabytes int) (err error) {
	server, err := s.serve(ctx, s.path("data"), "--retention=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	if err := measureLargeReports(ctx, s, server, column); err != nil {
		return err
	}
	for _, resources := range append([]int{0}, c.Resources...) {
		size := fmt.Sprint(resources, " resources")
		text, err := labYAML(resources)
		if resources == 0 {
			size = "Puppet 8"
			text, err = puppet.ReadFileText(samples.Path("deploy-day/05-web1-A-unchanged.yaml.gz"))
		}
		if err != nil {
			return err
		}
		for _, route := range routes(s, server) {
			rate, err := route.time(ctx, server, s.path("reports"), text, min(mostFiles, megabytes*1e6/len(text)))
			if err != nil {
				return fmt.Errorf("%s by %s: %w", size, route.name, err)
			}
			column.add(figure{row: size + ", by " + route.name, text: fmt.Sprintf("%.0f", rate), value: 1 / rate})
		}
	}
	return nil
}

// route sends the files of a folder that is laid out as a reportdir.
type route struct {
	name string
	send func(ctx context.Context, dir string, files []string) error
}

func routes(s site, server *runtrail) []route {
	return []route{
		{"`POST /reports`", func(ctx context.Context, _ string, files []string) error {
			return share(ctx, clients, files, func(ctx context.Context, path string) error {
				text, err := os.ReadFile(path)
				return errors.Join(err, server.submit(ctx, report{body: text}))
			})
		}},
		{"`import`", func(ctx context.Context, dir string, _ []string) error {
			return s.command(ctx, "runtrail", "import", "--server", server.url, dir).Run()
		}},
		{"a shipper", func(ctx context.Context, dir string, _ []string) error {
			_, err := shipOnce(ctx, s, server, "--reports-dir", dir)
			return err
		}},
	}
}

// shipOnce returns the most memory that the shipper took.
func shipOnce(ctx context.Context, s site, server *runtrail, flags ...string) (uint64, error) {
	defer os.RemoveAll(s.path("spool"))
	shipper := s.command(ctx, "runtrail-shipper", append(flags, "--once", "--nats", server.natsURL, "--spool", s.path("spool"))...)
	shipper.Stderr = nil
	var peak uint64
	watching, stop := context.WithCancel(ctx)
	defer stop()
	if err := shipper.Start(); err != nil {
		return 0, err
	}
	process, err := procfs.NewProc(shipper.Process.Pid)
	go func() { err = errors.Join(err, shipper.Wait()); stop() }()
	for pause(watching, 10*time.Millisecond) == nil { // Its rusage would count the memory of this process, which forked it.
		status, _ := process.NewStatus()
		peak = max(peak, status.VmHWM)
	}
	return peak, cmp.Or(ctx.Err(), err)
}

// time returns the reports a second, until all of them can be queried.
func (r route) time(ctx context.Context, server *runtrail, dir string, text []byte, count int) (float64, error) {
	const nodes = 1000
	before, err := server.stored(ctx)
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	files := make([]string, count)
	for i := range files {
		files[i] = filepath.Join(dir, certname(i%nodes), fmt.Sprintf("%012d.yaml", i))
		own := bytes.Replace(ofNode(text, certname(i%nodes)), []byte("\ntransaction_uuid: "), fmt.Append(nil, "\ntransaction_uuid: r", before+i), 1)
		if err := errors.Join(os.MkdirAll(filepath.Dir(files[i]), 0o700), os.WriteFile(files[i], own, 0o600)); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	if err := errors.Join(r.send(ctx, dir, files), server.waitForQueue(ctx)); err != nil {
		return 0, err
	}
	rate := float64(count) / time.Since(began).Seconds()
	return rate, errors.Join(server.drain(ctx), expectCount("runs", before+count, func() (int, error) { return server.stored(ctx) }))
}

// measureLargeReports needs a server that has just started. Half of the reports have 20,000 resources, and half 50,000 lines of log.
func measureLargeReports(ctx context.Context, s site, server *runtrail, column *buildColumn) error {
	text, err := puppet.ReadFileText(samples.Path("reports/" + labReports[changed]))
	if err != nil {
		return err
	}
	var reports []report
	for i := range 8 {
		reports = append(reports, report{body: ofNode(samples.Enlarged(text, i%2*20_000, (1-i%2)*50_000), certname(i))})
	}
	if err := storeAll(ctx, server, reports); err != nil {
		return err
	}
	process, err := procfs.NewProc(server.cmd.Process.Pid)
	if err != nil {
		return err
	}
	status, err := process.NewStatus()
	if err != nil {
		return err
	}
	column.addBytes("The server's memory for 8 large reports at once", status.VmHWM)
	for i, what := range []string{"50,000 lines of log", "20,000 resources"} {
		if err := os.WriteFile(s.path("large.yaml"), reports[i].body, 0o600); err != nil {
			return err
		}
		peak, err := shipOnce(ctx, s, server, "--report", s.path("large.yaml"))
		if err != nil {
			return err
		}
		column.addBytes("A shipper's memory for a report with "+what, peak)
	}
	return nil
}

// labYAML returns the lab's quiet report, with so many more copies of its first resource.
func labYAML(resources int) ([]byte, error) {
	text, err := puppet.ReadFileText(samples.Path("reports/" + labReports[quiet]))
	if err != nil {
		return nil, err
	}
	const heading, path, lastKey = "\nresource_statuses:\n", "/srv/app/conf", "    corrective_change: false\n"
	head, rest, _ := bytes.Cut(text, []byte(heading))
	first := rest[:bytes.Index(rest, []byte(lastKey))+len(lastKey)]
	grown := append(bytes.Clone(head), heading...)
	for i := range resources {
		grown = append(grown, bytes.ReplaceAll(first, []byte(path), fmt.Append(nil, path, "/file", i))...)
	}
	return append(grown, rest...), nil
}

func ofNode(labYAML []byte, certname string) []byte {
	_, rest, _ := bytes.Cut(labYAML, []byte("\nhost: "))
	host, _, _ := bytes.Cut(rest, []byte("\n"))
	return bytes.ReplaceAll(labYAML, host, []byte(certname))
}
