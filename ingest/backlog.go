package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
)

// Backlog is what waits in the queue.
type Backlog struct {
	Messages uint64
	// Age is how long the first of them has waited.
	Age time.Duration
	// SetAside counts the messages that could not be stored.
	SetAside uint64
}

// Stuck reports whether a message has waited longer than any does in a queue that is being emptied.
func (b Backlog) Stuck() bool { return b.Age > 2*ackWait }

func (b *Backlog) add(waiting jetstream.StreamState) {
	if b.Messages += waiting.Msgs; waiting.Msgs > 0 {
		b.Age = max(b.Age, time.Since(waiting.FirstTime))
	}
}

func readState(ctx context.Context, q *queue.Queue, name string) (jetstream.StreamState, error) {
	stream, err := q.Stream(ctx, name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return stream.CachedInfo().State, nil
}

// ReadBacklog asks JetStream what waits.
func ReadBacklog(ctx context.Context, q *queue.Queue) (Backlog, error) {
	if err := q.Down(); err != nil {
		return Backlog{}, err
	}
	rejected, err := readState(ctx, q, rejectedStream)
	if err != nil {
		return Backlog{}, err
	}
	backlog := Backlog{SetAside: rejected.Msgs}
	for _, name := range queues {
		waiting, err := readState(ctx, q, name)
		if err != nil {
			return Backlog{}, err
		}
		backlog.add(waiting)
	}
	return backlog, nil
}

// ErrStuck means that [AwaitStored] would wait in vain.
var ErrStuck = errors.New("the queue holds runs that are not being stored")

// AwaitStored returns once all that is in the queue now has left it.
func AwaitStored(ctx context.Context, q *queue.Queue) error {
	for _, name := range queues {
		if err := awaitStored(ctx, q, name); err != nil {
			return err
		}
	}
	return nil
}

func awaitStored(ctx context.Context, q *queue.Queue, name string) error {
	for last := uint64(0); ; {
		waiting, err := readState(ctx, q, name)
		if err != nil {
			return fmt.Errorf("ask the queue what waits: %w", err)
		}
		if last = cmp.Or(last, waiting.LastSeq); waiting.Msgs == 0 || waiting.FirstSeq > last {
			return nil
		}
		var backlog Backlog
		if backlog.add(waiting); backlog.Stuck() {
			return ErrStuck
		}
		if !pace.Sleep(ctx, fetchWait) {
			return ctx.Err()
		}
	}
}
