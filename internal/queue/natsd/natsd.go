// Package natsd runs a NATS server with JetStream inside this process.
package natsd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/openfiles"
)

const (
	// maxPayload is the largest message, and so the largest run once compressed.
	maxPayload = 8 << 20
	// handshakeSeconds is how long a client may take over TLS, and again over logging in.
	handshakeSeconds = 10
	watchInterval    = time.Second
	// neededRoom is the free space that it needs to start.
	neededRoom = maxPayload
)

// Options configures the server.
type Options struct {
	// Dir holds JetStream's data.
	Dir string
	// Address is where to listen. Port 0 picks a free one.
	Address string
	// Gate, unless nil, lets in only those with a certificate.
	Gate *Gate
	Log  *slog.Logger
}

// Server is a running NATS server. It is restarted after a failed write, until it is closed.
type Server struct {
	options  Options
	address  net.Addr
	capacity *capacity
	current  atomic.Pointer[server.Server]
	// failing is used only by the goroutine of supervise.
	failing   bool
	onFailure atomic.Pointer[func(error)]
	stop      context.CancelFunc
	stopped   chan struct{}
}

// Start returns once the server takes connections.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{options: options, capacity: &capacity{files: openfiles.Own()}, stopped: make(chan struct{})}
	if err := s.launch(ctx, options.Address); err != nil {
		return nil, err
	}
	s.address = s.current.Load().Addr()
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx)
	return s, nil
}

// Addr is where it listens.
func (s *Server) Addr() net.Addr { return s.address }

// OwnClient returns the options of a connection from this process, which may do anything.
func (s *Server) OwnClient() []nats.Option {
	options := []nats.Option{nats.InProcessServer(s)}
	if s.options.Gate != nil {
		options = append(options, nats.Token(s.options.Gate.ownToken))
	}
	return options
}

// InProcessConn is for nats.go.
func (s *Server) InProcessConn() (net.Conn, error) {
	if current := s.current.Load(); current.Running() {
		s.capacity.makeRoom(current)
		return current.InProcessConn()
	}
	return nil, errors.New("the embedded NATS is stopped: see the server's log")
}

// Close stops the server and waits for it.
func (s *Server) Close() {
	s.stop()
	<-s.stopped
}

func (s *Server) launch(ctx context.Context, address string) error {
	options, err := s.serverOptions(address)
	if err != nil {
		return err
	}
	// It would start without a stream that it cannot write to.
	if err := durable.CheckRoom(s.options.Dir, neededRoom); err != nil {
		return err
	}
	started, err := server.NewServer(options)
	if err != nil {
		return err
	}
	logger := newLogger(s.options.Log, s.capacity)
	started.SetLogger(logger, false, false)
	started.Start()
	if err = waitUntilReady(ctx, started, logger.fatal); err == nil && s.options.Gate != nil {
		err = s.options.Gate.open(started)
	}
	if err != nil {
		shutDown(started)
		return err
	}
	s.current.Store(started)
	return nil
}

func (s *Server) serverOptions(address string) (*server.Options, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("%q is not a port", portText)
	}
	options := &server.Options{
		ServerName: "runtrail",
		Host:       host,
		Port:       int(port),
		MaxPayload: maxPayload,
		MaxConn:    s.capacity.files.Shippers() + 1, // And this process.
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   s.options.Dir,
		// An acknowledged run must be on disk; the default syncs every two minutes.
		SyncAlways: true,
		// The streams have their own limits. The default follows the free disk
		// space, and would refuse them on a small disk.
		JetStreamMaxStore: 1 << 40,
	}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	if s.options.Gate != nil {
		s.options.Gate.configure(options)
	}
	return options, nil
}

func waitUntilReady(ctx context.Context, started *server.Server, fatal <-chan error) error {
	for !started.ReadyForConnections(25 * time.Millisecond) {
		select {
		case err := <-fatal:
			return err
		case <-ctx.Done():
			return ctx.Err()
		default:
		}
	}
	return nil
}

func shutDown(running *server.Server) {
	running.Shutdown()
	running.WaitForShutdown()
}
