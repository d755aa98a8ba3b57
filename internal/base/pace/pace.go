// Package pace has the waiting that every loop needs.
package pace

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// Retries returns waits that double from about first, and end between half of longest and all of it.
// They are random, so that a fleet does not come back at once.
func Retries(first, longest time.Duration) backoff.BackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, Multiplier: 2, MaxInterval: longest * 3 / 4, RandomizationFactor: 1.0 / 3}
}

// Wake signals on a channel that has room for one, unless a signal already waits there.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
