package alert

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/pace"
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
	// held is whether the last claim is known to have succeeded.
	held atomic.Bool
	// revision is the last that it saw, and unchanged how often.
	revision  uint64
	unchanged int
}

// claim takes or renews the lease, unless another copy has it. After an error that is not known.
func (l *lease) claim(ctx context.Context) (holds bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	defer func() { l.held.Store(holds) }()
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
		return false, nil
	}
	if errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch) { // Another was quicker.
		return false, nil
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
	if !l.held.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queueTimeout)
	defer cancel()
	if values, err := l.open(ctx); err == nil {
		_ = values.Delete(ctx, leaseKey, jetstream.LastRevision(l.revision))
	}
}
