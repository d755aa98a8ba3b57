package natsd

import (
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/runtrail/runtrail/internal/base/openfiles"
)

// turningAwayLasts is several of a shipper's longest waits between tries.
const turningAwayLasts = time.Minute

// capacity bounds the shippers, each of which takes one of the process's open files.
type capacity struct {
	files openfiles.Limit
	// turnedAwayAt is in Unix seconds.
	turnedAwayAt atomic.Int64
}

// noteRefusal reports whether it is the first for a while.
func (c *capacity) noteRefusal() bool {
	return time.Since(time.Unix(c.turnedAwayAt.Swap(time.Now().Unix()), 0)) > turningAwayLasts
}

func (c *capacity) trouble() string {
	if time.Since(time.Unix(c.turnedAwayAt.Load(), 0)) > turningAwayLasts {
		return ""
	}
	return "shippers are turned away and keep their runs, because " + c.files.Explain(c.files.Shippers())
}

// makeRoom is for the process's own connection, which counts against the limit too.
func (c *capacity) makeRoom(running *server.Server) {
	if running.NumClients() <= c.files.Shippers() {
		return
	}
	if latest, err := running.Connz(&server.ConnzOptions{Sort: server.ByUptime, Limit: 1}); err == nil && len(latest.Conns) > 0 {
		_ = running.DisconnectClientByID(latest.Conns[0].Cid) // It may have gone by itself.
	}
}

// TurningAway says why shippers have been turned away in the last minute, or is empty.
func (s *Server) TurningAway() string { return s.capacity.trouble() }
