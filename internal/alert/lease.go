package alert

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/pace"
)

const (
	renewInterval = time.Second
	// lapse is how many times in a row another copy must find the lease not renewed. It counts
	// looks and not time, so that no clock matters, and nobody takes over after an outage of NATS.
	lapse = 15
)

// lease picks, among the copies on one queue, the one that sends the alerts.
type lease struct {
	open func(context.Context) (jetstream.KeyValue, error)
	id   string
	lost atomic.Bool
	// revision is the last that it saw, and unchanged how often.
	revision  uint64
	unchanged int
}

func newLease(open func(context.Context) (jetstream.KeyValue, error), alone bool) *lease {
	if alone { // It need not wait out the lease of a predecessor that was killed.
		return &lease{open: open, id: "alone"}
	}
	return &lease{open: open, id: rand.Text()}
}

// claim takes or renews the lease, unless another copy has it. After an error that is not known.
func (l *lease) claim(ctx context.Context) (holds bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	var entry jetstream.KeyValueEntry
	values, err := l.open(ctx)
	if err == nil {
		entry, err = values.Get(ctx, leaseKey)
	}
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		l.revision, err = values.Create(ctx, leaseKey, []byte(l.id))
	case err != nil:
		l.unchanged = 0
	case string(entry.Value()) == l.id || l.hasLapsed(entry.Revision()):
		l.revision, err = values.Update(ctx, leaseKey, []byte(l.id), entry.Revision())
	default:
		l.lost.Store(true)
		return false, nil
	}
	if err == nil {
		l.lost.Store(false)
	}
	return err == nil, err
}

func (l *lease) hasLapsed(revision uint64) bool {
	if revision != l.revision {
		l.revision, l.unchanged = revision, 0
	}
	l.unchanged++
	return l.unchanged > lapse
}

// keep returns when ctx ends or another copy has the lease. It holds on while NATS is down, which must be notified too.
func (l *lease) keep(ctx context.Context) {
	for pace.Sleep(ctx, renewInterval) {
		if holds, err := l.claim(context.WithoutCancel(ctx)); !holds && err == nil {
			return
		}
	}
}

// release lets another copy take over at once. If it fails, the lease lapses.
func (l *lease) release(ctx context.Context) {
	if l.lost.Load() || l.revision == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queueTimeout)
	defer cancel()
	if values, err := l.open(ctx); err == nil {
		_ = values.Delete(ctx, leaseKey, jetstream.LastRevision(l.revision))
	}
}
