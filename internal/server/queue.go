package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/queue/natsd"
)

func (s *Server) openQueue(ctx context.Context) (err error) {
	if s.identity, err = s.natsIdentity(); err != nil {
		return err
	}
	if s.config.NATS.URL == "" {
		s.queue, err = s.startNATS(ctx)
	} else {
		s.queue, err = queue.Connect(s.config.NATS, "runtrail", s.config.Log)
	}
	if err != nil {
		return err
	}
	s.onClose(s.queue.Close)
	s.queue.Replicas = s.config.NATSReplicas
	return ingest.CreateStreams(ctx, s.queue)
}

func (s *Server) startNATS(ctx context.Context) (*queue.Queue, error) {
	if s.config.NATS.HasCredentials() {
		return nil, errors.New("--nats-creds, --nats-nkey, --nats-cert and --nats-ca go with --nats; for the embedded NATS, see --ssldir")
	}
	if s.config.NATSReplicas > 1 {
		return nil, errors.New("--nats-replicas goes with --nats: the embedded NATS is one server")
	}
	var gate *natsd.Gate
	if s.identity != nil {
		gate = natsd.NewGate(s.identity, s.config.Relays)
		s.run(ctx, s.identity.KeepCurrent)
	}
	embedded, err := natsd.Start(ctx, natsd.Options{
		Dir: filepath.Join(s.config.DataDir, natsFolder), Address: s.config.NATSListen, Gate: gate, Log: s.config.Log,
	})
	if errors.Is(err, syscall.ENOSPC) {
		return nil, fmt.Errorf("start the embedded NATS: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("start the embedded NATS: %w; choose another address with --nats-listen, or use a running server with --nats", err)
	}
	s.onClose(embedded.Close)
	s.ownNATS = embedded
	if s.NATSURL = "nats://" + dialAddress(embedded.Addr(), ""); gate != nil {
		s.NATSURL = "tls://" + dialAddress(embedded.Addr(), s.identity.Current().Certname())
	}
	q, err := queue.Connect(queue.Address{}, "runtrail", s.config.Log, embedded.OwnClient()...)
	if err == nil {
		embedded.OnFailure(q.Refuse)
	}
	return q, err
}

var credentials = regexp.MustCompile(`(^|//|,)[^/,]*@`)

// shippersURL leaves out the server's own credentials.
func (s *Server) shippersURL() string {
	if s.NATSURL != "" {
		return s.NATSURL
	}
	return credentials.ReplaceAllString(s.config.NATS.URL, "$1")
}

func (s *Server) turningAway() string {
	if s.ownNATS == nil {
		return ""
	}
	return s.ownNATS.TurningAway()
}
