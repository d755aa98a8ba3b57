package server

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store/rediagnosis"
	"github.com/runtrail/runtrail/internal/store/removal"
	"github.com/runtrail/runtrail/web"
)

// run keeps the jobs going until the server closes.
func (s *Server) run(ctx context.Context, jobs ...func(context.Context)) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { together(ctx, jobs) })
	s.onClose(func() {
		stop()
		running.Wait()
	})
}

// runInOneProcess is [Server.run] for jobs that only one of the processes on a queue may do at a time.
func (s *Server) runInOneProcess(ctx context.Context, jobs ...func(context.Context)) error {
	if s.config.NATS.URL == "" {
		s.run(ctx, jobs...)
		return nil
	}
	bucket := queue.Bucket{Queue: s.queue, Name: "RUNTRAIL_JUDGE", Description: "Which process judges Runtrail's runs", MaxBytes: 1 << 20}
	if err := bucket.Prepare(ctx); err != nil {
		return fmt.Errorf("open the bucket %s in NATS: %w", bucket.Name, err)
	}
	s.run(ctx, func(ctx context.Context) {
		lease := queue.NewLease(bucket)
		defer lease.Release(ctx)
		for ; ctx.Err() == nil; pace.Sleep(ctx, queue.RenewInterval) {
			if holds, _ := lease.Claim(ctx); holds { // While NATS is down, no run arrives either.
				lease.Hold(ctx, func(ctx context.Context) { together(ctx, jobs) })
			}
		}
	})
	return nil
}

func together(ctx context.Context, jobs []func(context.Context)) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	running.Wait()
}

// ingestConfig has no store and no judge until the start has got to them.
func (s *Server) ingestConfig() ingest.Config {
	return ingest.Config{
		Queue: s.queue, DB: s.ingestDB, Judge: s.judge, Retention: s.retention.Keep,
		NoIngest: s.config.NoIngest, Redaction: s.config.Redaction, Counters: s.counters, Refusals: s.refusals, RunTraces: s.runTraces, Log: s.config.Log,
	}
}

// startIngest gives every role a judge, since an import waits for one.
func (s *Server) startIngest(ctx context.Context) error {
	err := s.patiently(ctx, func() (err error) {
		s.judge, err = judge.New(ctx, s.judgeDB, s.servers, s.queue, s.config.Log)
		return err
	})
	if err != nil {
		return err
	}
	log := s.config.Log
	if !s.config.Simulated {
		s.run(ctx, s.tellExpiries)
	}
	s.run(ctx, func(ctx context.Context) { s.refusals.Run(ctx, s.ingestDB, log) })
	again := &rediagnosis.Job{DB: s.judgeDB, Queue: s.queue, Log: log}
	if s.config.Role != Web {
		if err := s.queue.TellRetention(s.retention.Keep); err != nil {
			return err
		}
		if err := s.runInOneProcess(ctx, s.judge.Run, again.Run); err != nil {
			return err
		}
	}
	own := ingest.OwnNotices(s.judge, s.retention, again)
	if s.notices = own; s.config.NATS.URL != "" {
		s.run(ctx, func(ctx context.Context) { ingest.RepeatNotices(ctx, s.queue, own) })
		s.notices, err = ingest.HearNotices(s.queue, own)
	}
	switch {
	case s.config.Role == Web:
	case s.config.NoIngest:
		log.Warn("new runs wait in the queue, because of --no-ingest")
	default:
		s.run(ctx, ingest.NewWorker(s.ingestConfig()).Run, func(ctx context.Context) { s.retention.Enforce(ctx, s.ingestDB, log) })
	}
	return err
}

func (s *Server) startWeb(ctx context.Context, rules alert.File) (*echo.Echo, error) {
	config := web.Config{
		Front: s.front, DB: s.pagesDB, SQLReader: s.reader, SQLOff: s.sqlOff, Metrics: s.metrics.Page, StoreDown: s.storeDown,
		Backlog: s.backlog, SetAside: ingest.SetAside{Queue: s.queue}, Notices: s.notices, NoIngest: s.config.NoIngest,
		TurningAway: s.turningAway, Simulating: s.config.Simulating,
		Mistakes: s.mistakes, AcceptedMistake: s.acceptedMistake, Simulated: s.config.Simulated, NATSURL: s.shippersURL(), GitURL: s.config.GitURL,
	}
	err := s.metrics.ObserveQueue(s.backlog, s.turningAway)
	if s.config.Role == Ingest || err != nil {
		return web.WithoutPages(config), err
	}
	if err := s.startPolicy(ctx); err != nil {
		return nil, err
	}
	if config.Alerts, err = s.startAlerts(ctx, rules); err != nil {
		return nil, err
	}
	config.Remover = &removal.Remover{
		DB: s.judgeDB, Servers: s.servers, Queue: s.queue, Judge: s.judge, Alerts: config.Alerts, Rules: s.config.Redaction,
	}
	return web.New(config), s.metrics.ObserveFleet(s.watchDB)
}

func (s *Server) startPolicy(ctx context.Context) error {
	policy, db := s.config.Policy, s.ingestDB
	err := s.patiently(ctx, func() error { return policy.Store(ctx, db) })
	if err == nil && s.config.AcceptedFile != "" {
		s.accepted = policy.Watch(s.config.AcceptedFile, s.config.Log)
		s.run(ctx, func(ctx context.Context) { policy.Follow(ctx, db, s.accepted, s.config.Log) })
	}
	return err
}

func (s *Server) acceptedMistake() (mistake error) {
	if s.accepted != nil {
		_, mistake = s.accepted.Check()
	}
	return mistake
}

func (s *Server) startAlerts(ctx context.Context, rules alert.File) (*alert.Engine, error) {
	settings := s.config.Alerts
	settings.ExternalURL = cmp.Or(settings.ExternalURL, s.URL)
	engine, err := alert.NewEngine(ctx, alert.Config{
		Settings: settings, Sources: alert.Sources{DB: s.watchDB, SQLReader: s.reader.Apart(), SQLOff: s.sqlOff},
		Queue: s.queue, Alone: s.config.NATS.URL == "", Backlog: s.backlog, Notices: s.notices,
		Redaction: s.config.Redaction, Simulated: s.config.Simulated, Meter: s.metrics, Log: s.config.Log,
	}, rules)
	if err == nil {
		s.run(ctx, engine.Run)
	}
	return engine, err
}

func (s *Server) backlog(ctx context.Context) (ingest.Backlog, error) {
	return ingest.ReadBacklog(ctx, s.queue)
}

func (s *Server) mistakes() []error {
	mistakes := s.front.Guard.Mistakes()
	if stale := s.revocationTrouble(); stale != nil {
		mistakes = append(mistakes, stale)
	}
	return mistakes
}
