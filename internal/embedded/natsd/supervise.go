package natsd

import (
	"context"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/runtrail/runtrail/internal/durable"
)

// supervise restarts the server after a failed write, such as to a full disk,
// because JetStream then refuses every message until it is restarted.
func (s *Server) supervise(ctx context.Context) {
	defer close(s.stopped)
	for complaint := ""; ; {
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
		if current.Running() && current.Healthz(&server.HealthzOptions{}).Error == "" {
			continue
		}
		// While there is no room, it stays up to tell senders why it refuses them.
		err := durable.CheckRoom(s.options.Dir, room)
		if err == nil {
			shutDown(current)
			err = s.launch(ctx, s.address.String())
		}
		if err == nil {
			complaint = ""
			s.options.Log.Warn("started the embedded NATS again, after it could not write")
		} else if err.Error() != complaint && ctx.Err() == nil {
			complaint = err.Error()
			s.options.Log.Error("the embedded NATS cannot write, so no run is taken; trying again", "error", err)
		}
	}
}
