package natsd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/runtrail/runtrail/internal/base/durable"
)

// unhealthyLimit is how long other health errors may last before a restart. Creating a stream causes a brief one.
const unhealthyLimit = 30 * time.Second

// supervise restarts the server after a failed write, such as to a full disk,
// because JetStream then refuses every message until it is restarted.
func (s *Server) supervise(ctx context.Context) {
	defer close(s.stopped)
	for healthyAt := time.Now(); ; {
		select {
		case <-ctx.Done():
			shutDown(s.current.Load())
			return
		case <-time.After(watchInterval):
		}
		current := s.current.Load()
		if s.options.Gate != nil {
			s.options.Gate.expelRevoked(current, s.options.Log)
		}
		switch complaint := current.Healthz(&server.HealthzOptions{}).Error; {
		case complaint == "":
			healthyAt = time.Now()
		case !current.Running(), strings.Contains(complaint, "write error"), time.Since(healthyAt) > unhealthyLimit:
			s.restart(ctx, current, complaint)
			healthyAt = time.Now()
		}
	}
}

func (s *Server) restart(ctx context.Context, broken *server.Server, complaint string) {
	// While there is no room it stays up, so that what is queued can be stored.
	err := durable.CheckRoom(s.options.Dir, neededRoom)
	if err == nil {
		shutDown(broken)
		err = s.launch(ctx, s.address.String())
	}
	if err == nil {
		s.options.Log.Warn("started the embedded NATS again", "after", complaint)
	} else if err = fmt.Errorf("the embedded NATS cannot write, so no run is taken: %w", err); !s.failing && ctx.Err() == nil {
		s.options.Log.Error(err.Error())
	}
	s.failing = err != nil
	if tell := s.onFailure.Load(); tell != nil {
		(*tell)(err)
	}
}

// OnFailure has tell called with why the server takes no message, and with nil once it does again.
// JetStream does not answer a message that it cannot write, so a sender would wait out its time.
func (s *Server) OnFailure(tell func(error)) { s.onFailure.Store(&tell) }
