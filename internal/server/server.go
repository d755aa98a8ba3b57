// Package server puts the stages together in one process, for "runtrail serve".
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/access"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/embedded/chdb"
	"github.com/runtrail/runtrail/internal/metrics"
	"github.com/runtrail/runtrail/internal/policy"
	"github.com/runtrail/runtrail/internal/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/redact"
	"github.com/runtrail/runtrail/internal/runtrace"
	"github.com/runtrail/runtrail/query"
	"github.com/runtrail/runtrail/web"
)

// dataVersion is that of the data folder's layout, and of the engines' files in it.
const dataVersion = "1"

// Config is described by the flags of "runtrail serve".
type Config struct {
	DataDir                    string
	Retention, RetentionNotice time.Duration
	Redaction                  redact.Rules

	Listen                   string
	TLSCert, TLSKey          string
	Hosts                    []string
	Access                   access.Settings
	AllowUnauthenticatedHTTP bool

	Policy policy.Policy
	// AcceptedFile, if set, is followed for the policy's accepted findings.
	AcceptedFile string

	Alerts alert.Settings
	// TraceRuns exports each run as a trace of its own.
	TraceRuns bool

	NATS                     queue.Address
	NATSListen               string
	SSL                      puppetssl.Settings
	Relays                   []string
	AllowUnauthenticatedNATS bool

	ClickHouseURL       string
	ClickHouseReaderURL string
	ClickHouseLibrary   string
	AllowUnconfinedSQL  bool

	// Simulated labels every page as showing made-up data.
	Simulated bool
	Log       *slog.Logger
}

// Server is a running Runtrail.
type Server struct {
	// URL is the dashboard's address.
	URL string
	// NATSURL is where shippers connect, and is empty if NATS is external.
	NATSURL string

	config  Config
	metrics *metrics.Metrics
	ingest  ingest.Config
	// embeddedClickHouse is nil if ClickHouse is external.
	embeddedClickHouse *chdb.Engine
	// Ingest, the pages, and alerts with metrics have a pool each, so that a crowd of viewers holds up neither of the others.
	pagesDB, watchDB clickhouse.Conn
	// judgeDB is for the statements that can take long.
	judgeDB clickhouse.Conn
	// reader runs ad-hoc SQL. Where it is nil, sqlOff says why.
	reader *query.Reader
	sqlOff string

	front web.Front
	// secureName is one that the HTTPS certificate has.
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
	s := &Server{config: config, startEnded: make(chan struct{}), failed: make(chan error, 1)}
	s.ingest = ingest.Config{
		Retention: &ingest.Retention{Keep: config.Retention, Notice: config.RetentionNotice}, Redaction: config.Redaction, Log: config.Log,
	}
	err := s.start(ctx)
	close(s.startEnded)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// start takes the quick steps that can fail first, ahead of a long download.
func (s *Server) start(ctx context.Context) (err error) {
	if s.config.AcceptedFile != "" {
		if s.config.Policy.Accepted, err = policy.ReadAccepted(s.config.AcceptedFile); err != nil {
			return err
		}
	}
	rules, err := s.config.Alerts.Read()
	if err != nil {
		return err
	}
	if err := s.startTelemetry(ctx); err != nil {
		return err
	}
	if err := s.ownData(); err != nil {
		return err
	}
	listener, secure, err := s.listen()
	if err != nil {
		return err
	}
	if err := s.openQueue(ctx); err != nil {
		return err
	}
	packer := queue.NewPacker(s.ingest.Queue)
	s.run(ctx, packer.Run)
	starting := s.front.Starting(s.whyStarting)
	ingest.NewReceiver(s.ingest, packer).RegisterReports(starting)
	defer s.onClose(s.serveHTTP(listener, secure, starting)) // So that it is the first to stop.

	if err := s.openStore(ctx); err != nil {
		return err
	}
	if err := s.startIngest(ctx); err != nil {
		return err
	}
	alerts, err := s.startAlerts(ctx, rules)
	if err != nil {
		return err
	}
	s.routes.Store(s.allRoutes(alerts, packer))
	return nil
}

func (s *Server) ownData() error {
	var folders []string
	if s.config.NATS.URL == "" {
		folders = append(folders, natsFolder)
	}
	if s.config.ClickHouseURL == "" {
		folders = append(folders, clickHouseFolder)
	}
	if len(folders) == 0 {
		return nil
	}
	lock, err := durable.Own(s.config.DataDir, dataVersion, folders...)
	switch {
	case errors.Is(err, durable.ErrInUse):
		return fmt.Errorf("the data folder %w by another runtrail serve: stop that one, or choose another folder with --data", err)
	case errors.Is(err, durable.ErrOtherVersion):
		return fmt.Errorf("the data folder %w", err)
	case err != nil:
		return fmt.Errorf("open the data folder: %w; choose one that this user can write with --data", err)
	}
	s.onClose(func() { _ = lock.Close() })
	return nil
}

func (s *Server) startTelemetry(ctx context.Context) (err error) {
	if s.metrics, err = metrics.New(ctx, s.config.Log); err != nil {
		return err
	}
	s.onClose(s.metrics.Close)
	if s.config.TraceRuns {
		if s.ingest.RunTraces, err = runtrace.New(ctx, s.config.Log); err != nil {
			return err
		}
		s.onClose(s.ingest.RunTraces.Close)
	}
	s.ingest.Counters, err = ingest.NewCounters(ctx, s.metrics)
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
