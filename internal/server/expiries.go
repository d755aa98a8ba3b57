package server

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/host/puppetssl"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// tellExpiries stores when Puppet's certificates on this host expire, as a shipper would. So a site without shippers hears of its CA too.
func (s *Server) tellExpiries(ctx context.Context) {
	var teller puppetssl.Teller
	for host, _ := os.Hostname(); ctx.Err() == nil; pace.Sleep(ctx, time.Minute) {
		_ = teller.Tell(s.config.SSL.Expiries(strings.ToLower(host)), func(read *run.Certificates) error { // It tries again, and a queue that is down has its own alert.
			batch, err := queue.Encode(queue.Record{Certificates: read})
			if err != nil {
				return err
			}
			return s.queue.Send(ctx, queue.RelaySubject, batch)
		})
	}
}
