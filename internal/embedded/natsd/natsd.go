// Package natsd runs a NATS server with JetStream inside this process.
package natsd

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// maxPayload is the largest message, and so the largest run once compressed.
const maxPayload = 8 << 20

// Server is a running NATS server.
type Server struct{ *server.Server }

// Start keeps JetStream's data in dir and listens on address, where port 0 picks a free one.
func Start(ctx context.Context, dir, address string, log *slog.Logger) (*Server, error) {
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
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   dir,
		// An acknowledged run must be on disk; the default syncs every two minutes.
		SyncAlways: true,
		// The streams have their own limits. The default follows the free disk
		// space, and would refuse them on a small disk.
		JetStreamMaxStore: 1 << 40,
	}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	natsServer, err := server.NewServer(options)
	if err != nil {
		return nil, err
	}
	logger := &logger{log: log, fatal: make(chan error, 1)}
	natsServer.SetLogger(logger, false, false)
	natsServer.Start()

	s := &Server{natsServer}
	for !s.ReadyForConnections(25 * time.Millisecond) {
		select {
		case err = <-logger.fatal:
		case <-ctx.Done():
			err = ctx.Err()
		default:
			continue
		}
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close stops the server and waits for it.
func (s *Server) Close() {
	s.Shutdown()
	s.WaitForShutdown()
}

// logger passes on the server's complaints, and keeps a fatal one for [Start].
type logger struct {
	log   *slog.Logger
	fatal chan error
}

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (l *logger) Errorf(format string, v ...any) { l.log.Error("NATS: " + fmt.Sprintf(format, v...)) }

func (l *logger) Warnf(format string, v ...any) { l.log.Warn("NATS: " + fmt.Sprintf(format, v...)) }
func (*logger) Noticef(string, ...any)          {}
func (*logger) Debugf(string, ...any)           {}
func (*logger) Tracef(string, ...any)           {}
