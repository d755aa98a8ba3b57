package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/web"
)

const drainTimeout = 10 * time.Second

// run keeps the jobs going until the server closes.
func (s *Server) run(ctx context.Context, jobs ...func(context.Context)) {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { job(ctx) })
	}
	s.onClose(func() {
		stop()
		running.Wait()
	})
}

func (s *Server) startIngest(ctx context.Context) (*ingest.Receiver, error) {
	log := s.config.Log
	if err := s.config.Policy.Store(ctx, s.db); err != nil {
		return nil, err
	}
	counters, err := ingest.NewCounters(ctx, s.metrics)
	if err != nil {
		return nil, err
	}
	s.judge = ingest.NewJudge(s.db)
	config := ingest.Config{
		Queue: s.queue, DB: s.db, Judge: s.judge, Retention: ingest.Retention(s.config.Retention),
		Counters: counters, RunTraces: s.runTraces, Log: log,
	}
	worker, err := ingest.NewWorker(ctx, config)
	if err != nil {
		return nil, err
	}
	packer := queue.NewPacker(s.queue)
	s.run(ctx, worker.Run, packer.Run,
		func(ctx context.Context) { s.judge.Run(ctx, log) },
		func(ctx context.Context) { config.Retention.Enforce(ctx, s.db, log) })
	if s.config.AcceptedFile != "" {
		s.run(ctx, func(ctx context.Context) { s.config.Policy.Follow(ctx, s.db, s.config.AcceptedFile, log) })
	}
	return ingest.NewReceiver(config, packer), nil
}

func (s *Server) startAlerts(ctx context.Context, rules alert.File) (*alert.Engine, error) {
	settings := s.config.Alerts
	settings.ExternalURL = cmp.Or(settings.ExternalURL, s.URL)
	engine, err := alert.NewEngine(ctx, alert.Config{
		Settings: settings, Sources: alert.Sources{DB: s.watchDB, SQLReader: s.reader, SQLOff: s.sqlOff},
		Queue: s.queue, Backlog: s.backlog, JudgeFailing: s.judge.Failing, Simulated: s.config.Simulated, Meter: s.metrics, Log: s.config.Log,
	}, rules)
	if err != nil {
		return nil, err
	}
	s.run(ctx, engine.Run)
	return engine, errors.Join(s.metrics.ObserveQueue(s.backlog), s.metrics.ObserveFleet(s.watchDB))
}

func (s *Server) serveHTTP(listener net.Listener, receiver *ingest.Receiver, alerts *alert.Engine) {
	routes := web.New(web.Config{
		DB: s.pagesDB, SQLReader: s.reader, SQLOff: s.sqlOff, Alerts: alerts, Metrics: s.metrics.Page,
		Backlog: s.backlog, Ready: s.ready, JudgeFailing: s.judge.Failing, Simulated: s.config.Simulated, Log: s.config.Log,
	})
	receiver.Register(routes)
	httpServer := &http.Server{Handler: s.metrics.ObserveHTTP(routes), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { s.failed <- httpServer.Serve(listener) }()
	s.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if httpServer.Shutdown(ctx) != nil {
			_ = httpServer.Close()
		}
	})
}

func (s *Server) backlog(ctx context.Context) (ingest.Backlog, error) {
	return ingest.ReadBacklog(ctx, s.queue)
}

func (s *Server) ready(ctx context.Context) error {
	if !s.queue.Conn().IsConnected() {
		return errors.New("not connected to NATS")
	}
	if err := s.db.Ping(ctx); err != nil {
		return fmt.Errorf("ClickHouse does not answer: %w", err)
	}
	return nil
}
