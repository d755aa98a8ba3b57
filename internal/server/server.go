// Package server puts the stages together in one process, for "runtrail serve".
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/metrics"
	"github.com/runtrail/runtrail/internal/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/runtrace"
)

// Config is described by the flags of "runtrail serve".
type Config struct {
	DataDir   string
	Listen    string
	Retention time.Duration

	Policy policy.Policy
	// AcceptedFile, if set, is followed for the policy's accepted findings.
	AcceptedFile string

	Alerts alert.Settings
	// TraceRuns exports each run as a trace of its own.
	TraceRuns bool

	NATSURL    string
	NATSListen string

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

	config    Config
	metrics   *metrics.Metrics
	runTraces *runtrace.Exporter
	queue     *queue.Queue
	judge     *ingest.Judge
	// Ingest, the pages, and alerts with metrics have a pool each, so that a crowd of viewers holds up neither of the others.
	db, pagesDB, watchDB clickhouse.Conn
	// reader runs ad-hoc SQL. Where it is nil, sqlOff says why.
	reader clickhouse.Conn
	sqlOff string

	failed   chan error
	cleanups []func()
}

// Start returns once the server answers. ctx bounds the start only.
func Start(ctx context.Context, config Config) (*Server, error) {
	s := &Server{config: config, failed: make(chan error, 1)}
	if err := s.start(ctx); err != nil {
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
	listener, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; stop what is using that address, or choose another with --listen", err)
	}
	s.onClose(func() { _ = listener.Close() })
	s.URL = "http://" + s.announce(listener.Addr(), "--listen")

	if err := s.openQueue(ctx); err != nil {
		return err
	}
	if err := s.openStore(ctx); err != nil {
		return err
	}
	receiver, err := s.startIngest(ctx)
	if err != nil {
		return err
	}
	alerts, err := s.startAlerts(ctx, rules)
	if err != nil {
		return err
	}
	s.serveHTTP(listener, receiver, alerts)
	return nil
}

func (s *Server) ownData() error {
	if s.config.NATSURL != "" && s.config.ClickHouseURL != "" {
		return nil
	}
	lock, err := durable.Own(s.config.DataDir)
	if errors.Is(err, durable.ErrInUse) {
		return fmt.Errorf("the data folder %w by another runtrail serve: stop that one, or choose another folder with --data", err)
	} else if err != nil {
		return fmt.Errorf("open the data folder: %w; choose one that this user can write with --data", err)
	}
	s.onClose(func() { _ = lock.Close() })
	return nil
}

// announce returns an address to print, and warns if other machines can reach it.
func (s *Server) announce(address net.Addr, flag string) string {
	tcp := *address.(*net.TCPAddr)
	if !tcp.IP.IsLoopback() {
		s.config.Log.Warn("there is no authentication: anyone who can reach this address can read and send runs", flag, tcp.String())
	}
	if tcp.IP.IsUnspecified() {
		tcp.IP = net.IPv4(127, 0, 0, 1)
	}
	return tcp.String()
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
	return nil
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
