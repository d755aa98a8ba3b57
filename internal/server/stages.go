package server

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/web"
)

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

func (s *Server) startIngest(ctx context.Context) error {
	log, db := s.config.Log, s.ingest.DB
	if err := s.patiently(ctx, func() error { return s.config.Policy.Store(ctx, db) }); err != nil {
		return err
	}
	err := s.patiently(ctx, func() (err error) {
		s.ingest.Judge, err = ingest.NewJudge(ctx, s.judgeDB)
		return err
	})
	if err != nil {
		return err
	}
	s.run(ctx, ingest.NewWorker(s.ingest).Run,
		func(ctx context.Context) { s.ingest.Judge.Run(ctx, log) },
		func(ctx context.Context) { s.ingest.Retention.Enforce(ctx, db, log) })
	if s.config.AcceptedFile != "" {
		s.run(ctx, func(ctx context.Context) { s.config.Policy.Follow(ctx, db, s.config.AcceptedFile, log) })
	}
	return nil
}

func (s *Server) startAlerts(ctx context.Context, rules alert.File) (*alert.Engine, error) {
	settings := s.config.Alerts
	settings.ExternalURL = cmp.Or(settings.ExternalURL, s.URL)
	engine, err := alert.NewEngine(ctx, alert.Config{
		Settings: settings, Sources: alert.Sources{DB: s.watchDB, SQLReader: s.reader.Apart(), SQLOff: s.sqlOff},
		Queue: s.ingest.Queue, Backlog: s.backlog, JudgeFailing: s.ingest.Judge.Failing, Simulated: s.config.Simulated, Meter: s.metrics, Log: s.config.Log,
	}, rules)
	if err != nil {
		return nil, err
	}
	s.run(ctx, engine.Run)
	return engine, errors.Join(s.metrics.ObserveQueue(s.backlog), s.metrics.ObserveFleet(s.watchDB))
}

func (s *Server) allRoutes(alerts *alert.Engine, packer *queue.Packer) *echo.Echo {
	routes := web.New(web.Config{
		Front: s.front, DB: s.pagesDB, SQLReader: s.reader, SQLOff: s.sqlOff, Alerts: alerts, Metrics: s.metrics.Page,
		StoreDown: s.storeDown, Backlog: s.backlog, SetAside: ingest.SetAside{Queue: s.ingest.Queue}, Retention: s.ingest.Retention,
		JudgeFailing: s.ingest.Judge.Failing, Simulated: s.config.Simulated,
	})
	ingest.NewReceiver(s.ingest, packer).Register(routes)
	return routes
}

func (s *Server) backlog(ctx context.Context) (ingest.Backlog, error) {
	return ingest.ReadBacklog(ctx, s.ingest.Queue)
}
