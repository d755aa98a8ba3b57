// Package server puts the stages together in one process: all of them, or those of one [Role].
package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/base/reload"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/queue/natsd"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/store/retention"
	"github.com/runtrail/runtrail/internal/telemetry/metrics"
	"github.com/runtrail/runtrail/internal/telemetry/runtrace"
	"github.com/runtrail/runtrail/query"
	"github.com/runtrail/runtrail/web"
)

// Server is a running Runtrail.
type Server struct {
	// URL is the dashboard's address, and is empty for a role that does not listen.
	URL string
	// NATSURL is where shippers connect, and is empty if NATS is external.
	NATSURL string

	config    Config
	metrics   *metrics.Metrics
	counters  ingest.Counters
	refusals  *ingest.Refusals
	runTraces *runtrace.Exporter

	queue *queue.Queue
	// ownNATS is nil if NATS is external.
	ownNATS *natsd.Server
	// identity is nil unless the embedded NATS takes Puppet's certificates.
	identity *puppetssl.Follower
	// embeddedClickHouse is nil if ClickHouse is external.
	embeddedClickHouse *chdb.Engine
	servers            store.Servers
	// Ingest, the pages, and alerts with metrics have a pool each, so that a crowd of viewers holds up neither of the others.
	ingestDB, pagesDB, watchDB clickhouse.Conn
	// judgeDB is for the statements that can take long.
	judgeDB clickhouse.Conn
	// reader runs ad-hoc SQL. Where it is nil, sqlOff says why.
	reader *query.Reader
	sqlOff string

	judge     *judge.Judge
	retention *retention.Enforcer
	notices   func() ingest.Notices
	// accepted is nil without a file of accepted findings.
	accepted *reload.Files[[]policy.Acceptance]

	front web.Front
	// secure is nil for plain HTTP, and secureName is one that its certificate has.
	secure     *tls.Config
	secureName string
	// routes is nil until the start has succeeded. Meanwhile storeAwaited says why ClickHouse does not answer, if it does not.
	routes       atomic.Pointer[echo.Echo]
	storeAwaited atomic.Pointer[error]
	startEnded   chan struct{}

	failed   chan error
	cleanups []func()
}

// Start returns once the server answers. ctx bounds the start only.
func Start(ctx context.Context, config Config) (*Server, error) {
	s := &Server{config: config, refusals: ingest.NewRefusals(), startEnded: make(chan struct{}), failed: make(chan error, 1)}
	s.retention = &retention.Enforcer{Keep: queue.Retention(config.Retention), Notice: config.RetentionNotice}
	err := s.start(ctx)
	close(s.startEnded)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// start takes the quick steps that can fail first, ahead of a long download.
func (s *Server) start(ctx context.Context) error {
	rules, err := s.config.readFiles()
	if err != nil {
		return err
	}
	if err := s.startTelemetry(ctx); err != nil {
		return err
	}
	if err := s.ownData(); err != nil {
		return err
	}
	listener, err := s.listen()
	if err != nil {
		return err
	}
	if err := s.openQueue(ctx); err != nil {
		return err
	}
	packer := queue.NewPacker(s.queue)
	s.run(ctx, packer.Run)
	if listener != nil {
		starting := s.front.Starting(s.whyStarting)
		ingest.NewReceiver(s.ingestConfig(), packer).RegisterReports(starting)
		defer s.onClose(s.serveHTTP(listener, starting)) // So that it is the first to stop.
	}

	if err := s.openStore(ctx); err != nil {
		return err
	}
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	routes, err := s.startWeb(ctx, rules)
	if err != nil {
		return err
	}
	ingest.NewReceiver(s.ingestConfig(), packer).Register(routes)
	s.routes.Store(routes)
	return nil
}

func (s *Server) startTelemetry(ctx context.Context) (err error) {
	if s.metrics, err = metrics.New(ctx, s.config.Log); err != nil {
		return err
	}
	s.onClose(s.metrics.Close)
	if s.config.TraceRuns {
		if s.runTraces, err = runtrace.New(ctx, s.config.Log); err != nil {
			return err
		}
		s.onClose(s.runTraces.Close)
	}
	s.counters, err = ingest.NewCounters(ctx, s.metrics)
	return err
}

// Wait returns nil when ctx ends, or an error if the server fails first.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.failed:
		return fmt.Errorf("serve HTTP: %w", err)
	}
}

func (s *Server) onClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

// Close stops the parts in the reverse of their starting order, so that requests
// and inserts finish while the queue and the store are still there.
func (s *Server) Close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	s.cleanups = nil
}
