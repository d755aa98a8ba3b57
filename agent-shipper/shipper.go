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
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/cli"
	"github.com/runtrail/runtrail/internal/host/puppetconf"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	pollInterval = 500 * time.Millisecond
	// restRatio keeps polling a large tree to a fiftieth of a core, by resting that much longer than a poll took.
	restRatio   = 50
	maxInterval = 10 * time.Second
	// flushTimeout is how long it goes on sending once it is told to stop.
	flushTimeout = 10 * time.Second
)

// Config is described by the flags of runtrail-shipper.
type Config struct {
	NATS queue.Address
	// SSL is for a URL that begins with tls:// and comes with no other credentials.
	SSL      puppetssl.Settings
	SpoolDir string
	// SpoolLimit is in bytes. Zero is none.
	SpoolLimit int64
	Redaction  redact.Rules
	// Report and ReportsDir exclude each other. With neither, and no FactsDir or ServerLog,
	// the agent's report is looked for.
	Report     string
	ReportsDir string
	FactsDir   string
	ServerLog  string
	// DeleteSent deletes the reports in ReportsDir once the queue has them, if the server keeps runs of their age.
	DeleteSent bool
	// PuppetLayouts are where to look for the puppet.conf that says why no report comes.
	PuppetLayouts []puppetconf.Layout
	// Labels are the facts to send beside those of the operating system.
	Labels []string
	// Heartbeat is how often a shipper on a node says that the host is up. Zero is never.
	Heartbeat time.Duration
	// Once sends what is there and returns, instead of following.
	Once bool
	Log  *slog.Logger
}

// relays reports whether it sends other nodes' records.
func (c Config) relays() bool { return c.ReportsDir != "" || c.FactsDir != "" || c.ServerLog != "" }

// source is where reports or facts appear.
type source interface {
	// poll hands whatever is new to the collector. An error means that the source
	// itself is missing or shut, not one of its files.
	poll(ctx context.Context, c *collector) error
	checkStep(Config) cli.Step
	// whyNoReports explains a lack of reports from puppet.conf and the last poll, or returns nil.
	whyNoReports([]puppetconf.Layout) error
}

// shipper holds the running parts. heartbeats and deleter are nil where they are turned off.
type shipper struct {
	sources     []source
	collector   *collector
	sender      *sender
	troubles    *troubles
	idleChecker *idleChecker
	heartbeats  *heartbeats
	expiries    *expiries
	deleter     *deleter
	log         *slog.Logger
}

// Run ships until ctx ends or, with [Config.Once], until everything is sent.
func Run(ctx context.Context, config Config) error {
	link, err := newLink(config)
	if err != nil {
		return err
	}
	defer link.close()
	sources, err := newSources(config)
	if err != nil {
		return err
	}
	spool, err := openSpool(config)
	if err != nil {
		return err
	}
	defer spool.Close()
	deleter, err := newDeleter(config, sources, spool, link)
	if err != nil {
		return err
	}
	troubles := newTroubles(spool, link, config.Redaction)
	s := &shipper{
		sources: sources, collector: newCollector(config, spool, troubles), sender: &sender{spool, link, config.Log},
		troubles: troubles, idleChecker: &idleChecker{sources: sources, layouts: config.PuppetLayouts, troubles: troubles, log: config.Log},
		heartbeats: newHeartbeats(config, sources, link), deleter: deleter, log: config.Log,
	}
	s.expiries = newExpiries(config, sources, link)
	if config.Once {
		return s.once(ctx)
	}
	s.follow(ctx)
	return nil
}

func newSources(config Config) (sources []source, err error) {
	for _, path := range []*string{&config.Report, &config.ReportsDir, &config.FactsDir, &config.ServerLog} {
		if *path != "" { // Ledgers are kept by path, whatever the working folder.
			if *path, err = filepath.Abs(*path); err != nil {
				return nil, err
			}
		}
	}
	var facts factsFolders
	if config.FactsDir != "" {
		facts = newFactsFolders(config.FactsDir, config.Labels)
		sources = append(sources, facts)
	}
	if config.ServerLog != "" {
		sources = append(sources, &serverLog{path: config.ServerLog, facts: facts})
	}
	if signed := puppetconf.SignedDir(config.PuppetLayouts); signed != "" && config.relays() {
		sources = append(sources, signedCertificates{&folder{path: signed, format: signedFormat}})
	}
	switch {
	case config.DeleteSent && config.ReportsDir == "":
		return nil, errors.New("--delete-sent goes with --reports-dir")
	case config.ReportsDir != "":
		sources = append(sources, &folder{path: config.ReportsDir, format: storedReportsFormat(config)})
	case config.Report != "":
		sources = append(sources, &lastReport{candidates: []string{config.Report}})
	case !config.relays():
		sources = append(sources, &lastReport{candidates: puppetconf.UsualLastReports()})
	}
	return sources, nil
}

func (s *shipper) once(ctx context.Context) error {
	_ = s.deleter.sweep(ctx) // This may queue reports again. Any error comes back from the second sweep.
	problem, err := s.pass(ctx)
	s.idleChecker.check()
	if err == nil {
		err = errors.Join(s.troubles.tell(ctx), s.expiries.tell(ctx))
	}
	if err != nil {
		return errors.Join(problem, fmt.Errorf("%w; any runs stay in the spool for the next attempt", err))
	}
	problem = errors.Join(problem, s.deleter.sweep(ctx))
	if problem == nil && len(s.collector.problems) > 0 {
		problem = fmt.Errorf("%s could not be read", human.Count(len(s.collector.problems), "path"))
	}
	if aside := s.sender.spool.setAsideReasons(); problem == nil && len(aside) > 0 {
		problem = fmt.Errorf("%s could not be sent, and the log above says why", human.Count(len(aside), "spool file"))
	}
	if s.heartbeats != nil && problem == nil {
		return s.heartbeats.sendOnce(ctx)
	}
	return problem
}

// pass collects and sends all that there is, in several rounds if it is more than the spool holds.
func (s *shipper) pass(ctx context.Context) (collecting, sending error) {
	for {
		collecting = s.collector.collectFrom(ctx, s.sources)
		waiting, _ := s.sender.spool.waiting()
		sending = s.sender.drain(ctx)
		if sending != nil || len(waiting) == 0 || !errors.Is(collecting, errNotSpooled) {
			return collecting, sending
		}
	}
}

func (s *shipper) follow(ctx context.Context) {
	var sending sync.WaitGroup
	sending.Go(func() { s.sender.follow(ctx) })
	sending.Go(func() { s.troubles.follow(ctx) })
	sending.Go(func() { s.expiries.follow(ctx) })
	if s.heartbeats != nil {
		sending.Go(func() { s.heartbeats.follow(ctx) })
	}
	s.collect(ctx)

	// A host that shuts down may never come back, and its last run is often what stopped it.
	flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
	defer cancel()
	_ = s.collector.collectFrom(flushing, s.sources) // Lasting errors have been logged already.
	sending.Wait()
	if err := errors.Join(s.sender.drain(flushing), s.troubles.tell(flushing)); err != nil {
		s.log.Warn("stopping; what is not sent waits in the spool", "error", err)
	}
}

func (s *shipper) collect(ctx context.Context) {
	var collecting, sweeping telemetry.Complainer
	for {
		sweeping.About(s.log, "the reports that are sent stay where they are", s.deleter.sweep(ctx)) // Sweep first, since the spool has just had time to empty.
		began, readBefore := time.Now(), s.collector.filesRead
		err := s.collector.collectFrom(ctx, s.sources)
		if ctx.Err() != nil {
			return
		}
		collecting.About(s.log, "waiting for reports", err)
		s.idleChecker.check()

		rest := min(max(pollInterval, restRatio*(time.Since(began)-s.collector.resetBusy())), maxInterval)
		if s.collector.filesRead > readBefore {
			debug.FreeOSMemory() // An idle process would keep a large report's memory for minutes.
		}
		if !pace.Sleep(ctx, rest) {
			return
		}
	}
}
