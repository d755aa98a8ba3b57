package natsd

import (
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/runtrail/runtrail/internal/base/human"
)

const (
	// keptFiles, or half of all if that is fewer, are for the queue's files, for HTTP, and for shippers that are being turned away.
	keptFiles = 4096
	// turningAwayLasts is several of a shipper's longest waits between tries.
	turningAwayLasts = time.Minute
)

// capacity bounds the shippers, each of which takes one of the process's open files.
type capacity struct {
	files, shippers int
	// turnedAwayAt is in Unix seconds.
	turnedAwayAt atomic.Int64
}

func newCapacity() (*capacity, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // Go has raised it to the hard limit.
	files := int(min(limit.Cur, 1<<30))
	return &capacity{files: files, shippers: files - min(keptFiles, files/2)}, err
}

// noteRefusal reports whether it is the first for a while.
func (c *capacity) noteRefusal() bool {
	return time.Since(time.Unix(c.turnedAwayAt.Swap(time.Now().Unix()), 0)) > turningAwayLasts
}

func (c *capacity) trouble() error {
	if time.Since(time.Unix(c.turnedAwayAt.Load(), 0)) > turningAwayLasts {
		return nil
	}
	return fmt.Errorf("shippers are turned away and keep their runs, because the server may open only %s files, which is enough for %s of them: "+
		"raise its hard limit, with LimitNOFILE in its unit or with ulimit -n, and restart it", human.Number(c.files), human.Number(c.shippers))
}

// makeRoom is for the process's own connection, which counts against the limit too.
func (c *capacity) makeRoom(running *server.Server) {
	if running.NumClients() <= c.shippers {
		return
	}
	if latest, err := running.Connz(&server.ConnzOptions{Sort: server.ByUptime, Limit: 1}); err == nil && len(latest.Conns) > 0 {
		_ = running.DisconnectClientByID(latest.Conns[0].Cid) // It may have gone by itself.
	}
}

// TurningAway says why shippers have been turned away in the last minute, or is nil.
func (s *Server) TurningAway() error { return s.capacity.trouble() }
