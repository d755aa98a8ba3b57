// Package shipper sends a node's reports, or all that a server has stored, to NATS.
//
// A report is spooled to disk as soon as it is seen, because the agent overwrites
// it on the next run, and leaves the spool once JetStream has it. The shipper
// reads and ships but does not judge, so better rules need no new shipper.
package shipper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/queue"
)

const (
	pollInterval = 500 * time.Millisecond
	// restRatio stretches the interval so that looking at a large tree takes at
	// most this share of a core: one part in fifty.
	restRatio   = 50
	maxInterval = 10 * time.Second
)

// Config is described by the flags of runtrail-shipper.
type Config struct {
	NATSURL  string
	SpoolDir string
	// Report and ReportsDir exclude each other. With neither, and no FactsDir,
	// the agent's report is looked for.
	Report     string
	ReportsDir string
	FactsDir   string
	// Labels are the facts to send beside those of the operating system.
	Labels []string
	// Heartbeat is how often a shipper on a node says that the host is up. Zero is never.
	Heartbeat time.Duration
	// Once sends what is there and returns, instead of following.
	Once bool
	Log  *slog.Logger
}

// source is where reports or facts appear.
type source interface {
	// poll hands whatever is new to the collector. An error means that the source
	// itself is missing or shut, not one of its files.
	poll(ctx context.Context, c *collector) error
}

// Run ships until ctx ends or, with [Config.Once], until everything is sent.
func Run(ctx context.Context, config Config) error {
	lock, err := durable.Own(config.SpoolDir)
	if errors.Is(err, durable.ErrInUse) {
		return fmt.Errorf("the spool %w by another shipper: stop that one, or choose another folder with --spool", err)
	} else if err != nil {
		return fmt.Errorf("open the spool: %w; choose a folder that this user can write with --spool", err)
	}
	defer lock.Close()
	spool, err := openSpool(config.SpoolDir)
	if err != nil {
		return fmt.Errorf("open the spool: %w", err)
	}
	sources, err := newSources(config)
	if err != nil {
		return err
	}
	collector := newCollector(spool, config.Log)
	sender := &sender{spool: spool, relay: config.ReportsDir != "" || config.FactsDir != "", log: config.Log}
	if config.Once {
		return once(ctx, config, sources, collector, sender)
	}

	if sender.queue, err = queue.Connect(config.NATSURL, "runtrail-shipper", config.Log, nats.RetryOnFailedConnect(true)); err != nil {
		return err
	}
	defer sender.queue.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return follow(ctx, sources, collector) })
	group.Go(func() error { return sender.follow(ctx) })
	if heart := newHeart(config, sources); heart != nil {
		heart.queue = sender.queue
		group.Go(func() error { return heart.follow(ctx) })
	}
	if err := group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func newSources(config Config) (sources []source, err error) {
	for _, path := range []*string{&config.Report, &config.ReportsDir, &config.FactsDir} {
		if *path != "" { // Ledgers are kept by path, whatever the working folder.
			if *path, err = filepath.Abs(*path); err != nil {
				return nil, err
			}
		}
	}
	if config.FactsDir != "" {
		sources = append(sources, &folder{path: config.FactsDir, format: factsFormat(config.Labels)})
	}
	switch {
	case config.ReportsDir != "":
		sources = append(sources, &folder{path: config.ReportsDir, format: reportFormat})
	case config.Report != "":
		sources = append(sources, &lastReport{candidates: []string{config.Report}})
	case config.FactsDir == "":
		sources = append(sources, &lastReport{candidates: usualReportPaths()})
	}
	return sources, nil
}

func once(ctx context.Context, config Config, sources []source, collector *collector, sender *sender) (err error) {
	problem := collector.collectFrom(ctx, sources)
	if problem == nil && len(collector.problems) > 0 {
		problem = fmt.Errorf("%s could not be read", human.Count(len(collector.problems), "path"))
	}
	heart := newHeart(config, sources)
	if waiting, err := sender.spool.waiting(); len(waiting) == 0 && (heart == nil || problem != nil || err != nil) {
		return errors.Join(problem, err)
	}
	if sender.queue, err = queue.Connect(config.NATSURL, "runtrail-shipper", config.Log); err == nil {
		defer sender.queue.Close()
		err = sender.drain(ctx)
	}
	if err != nil {
		return errors.Join(problem, fmt.Errorf("%w; any runs stay in the spool for the next attempt", err))
	}
	if heart != nil && problem == nil {
		heart.queue = sender.queue
		return heart.beatOnce(ctx)
	}
	return problem
}

func follow(ctx context.Context, sources []source, collector *collector) error {
	complaints := complainer{log: collector.log}
	for {
		began, readBefore := time.Now(), collector.filesRead
		err := collector.collectFrom(ctx, sources)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		complaints.about("waiting for reports", err)

		rest := min(max(pollInterval, restRatio*(time.Since(began)-collector.takeBusy())), maxInterval)
		if collector.filesRead > readBefore {
			debug.FreeOSMemory() // An idle process would keep a large report's memory for minutes.
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rest):
		}
	}
}

// complainer logs a lasting problem once, not at every attempt.
type complainer struct {
	log  *slog.Logger
	last string
}

func (c *complainer) about(message string, err error) {
	switch {
	case err == nil:
		c.last = ""
	case err.Error() != c.last:
		c.last = err.Error()
		c.log.Warn(message, "problem", err)
	}
}
