package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"

	"github.com/runtrail/runtrail/internal/base/durable"
)

type shipperCommand struct {
	Shippers int `default:"5000" help:"How many return at once (${default})."`
}

func (c *shipperCommand) Run(ctx context.Context, s site) error {
	printHead("The shipper", "")
	if err := measureOneShipper(ctx, s); err != nil {
		return err
	}
	return measureReturn(ctx, s, c.Shippers)
}

func measureOneShipper(ctx context.Context, s site) (err error) {
	reportFile, spool := s.path("last_run_report.yaml"), s.path("spool")
	write := func(certname string, resources int) error {
		text, err := labYAML(resources)
		if err != nil {
			return err
		}
		return durable.Write(reportFile, bytes.NewReader(ofNode(text, certname)))
	}
	if err := write("quiet.example.test", 300); err != nil {
		return err
	}
	size, err := spooledSize(ctx, s, reportFile, spool)
	if err != nil {
		return err
	}
	printRow("A quiet run of 300 resources, as a message", fmt.Sprint(size, " B"))

	server, err := s.serve(ctx, s.path("data"), "--retention=0")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.stop()) }()
	shipper := s.command(ctx, "runtrail-shipper", "--nats", server.natsURL, "--report", reportFile, "--spool", spool)
	if err := shipper.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, terminate(shipper)) }()
	if err := printIdle(ctx, "Idle", server, 1, shipper.Process.Pid); err != nil {
		return err
	}
	if err := write("large.example.test", 20_000); err != nil {
		return err
	}
	return printIdle(ctx, "Idle after a report of 20,000 resources", server, 2, shipper.Process.Pid)
}

// spooledSize has a shipper fail to send its run, which then waits in the spool as the message that it will be.
func spooledSize(ctx context.Context, s site, reportFile, spool string) (int64, error) {
	address, err := freeAddress()
	if err != nil {
		return 0, err
	}
	once := s.command(ctx, "runtrail-shipper", "--once", "--nats", "nats://"+address, "--report", reportFile, "--spool", spool)
	once.Stderr = nil
	output, _ := once.CombinedOutput()
	waiting, _ := filepath.Glob(filepath.Join(spool, "outbox", "*"))
	if len(waiting) != 1 {
		return 0, fmt.Errorf("the shipper did not spool its run: %s", output)
	}
	info, err := os.Stat(waiting[0])
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// printIdle watches a shipper once so many runs are stored.
func printIdle(ctx context.Context, what string, server *runtrail, runs, pid int) error {
	if err := server.waitForRuns(ctx, runs); err != nil {
		return err
	}
	if err := pause(ctx, 10*time.Second); err != nil {
		return err
	}
	idle, err := processes{pid}.measure(ctx, func() error { return pause(ctx, 30*time.Second) })
	if err != nil {
		return err
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return err
	}
	memory, err := process.ProcSMapsRollup()
	printRow(what, fmt.Sprintf("%s resident, %.2f%% of a core", megabytes(memory.Rss), 100*idle.cpu.Seconds()/idle.time.Seconds()))
	return err
}
