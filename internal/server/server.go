// Package server puts the stages together in one process, for "runtrail serve".
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/web"
)

const drainTimeout = 10 * time.Second

// Config is described by the flags of "runtrail serve".
type Config struct {
	DataDir   string
	Listen    string
	Retention time.Duration

	Policy policy.Policy
	// AcceptedFile, if set, is followed for the policy's accepted findings.
	AcceptedFile string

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

	config Config
	queue  *queue.Queue
	db     clickhouse.Conn
	judge  *ingest.Judge
	// pagesDB is a pool apart, so that a crowd of viewers cannot hold up ingest.
	pagesDB clickhouse.Conn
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
	s.judge = ingest.NewJudge(s.db)
	receiver, err := s.startIngest(ctx)
	if err != nil {
		return err
	}
	s.serveHTTP(listener, receiver)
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

func (s *Server) startIngest(ctx context.Context) (*ingest.Receiver, error) {
	if err := s.config.Policy.Store(ctx, s.db); err != nil {
		return nil, err
	}
	worker, err := ingest.NewWorker(ctx, s.queue, s.db, s.judge, s.config.Log)
	if err != nil {
		return nil, err
	}
	packer, retention := queue.NewPacker(s.queue), ingest.Retention(s.config.Retention)

	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { worker.Run(ctx) })
	running.Go(func() { s.judge.Run(ctx, s.config.Log) })
	running.Go(func() { packer.Run(ctx) })
	running.Go(func() { retention.Enforce(ctx, s.db, s.config.Log) })
	if s.config.AcceptedFile != "" {
		running.Go(func() { s.config.Policy.Follow(ctx, s.db, s.config.AcceptedFile, s.config.Log) })
	}
	s.onClose(func() {
		stop()
		running.Wait()
	})
	return ingest.NewReceiver(packer, s.db, s.judge, retention, s.config.Log), nil
}

func (s *Server) serveHTTP(listener net.Listener, receiver *ingest.Receiver) {
	routes := web.New(web.Config{
		DB: s.pagesDB, SQLReader: s.reader, SQLOff: s.sqlOff,
		Backlog: func(ctx context.Context) (ingest.Backlog, error) { return ingest.ReadBacklog(ctx, s.queue) },
		Ready:   s.ready, JudgeFailing: s.judge.Failing, Simulated: s.config.Simulated, Log: s.config.Log,
	})
	receiver.Register(routes)
	httpServer := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { s.failed <- httpServer.Serve(listener) }()
	s.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if httpServer.Shutdown(ctx) != nil {
			_ = httpServer.Close()
		}
	})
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
