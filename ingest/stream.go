package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/queue"
)

const (
	runsStream      = "RUNTRAIL"
	rejectedStream  = "RUNTRAIL_REJECTED"
	rejectedSubject = "runtrail.rejected"
	consumerName    = "ingest"

	// ackWait is how long a message waits for a worker that has died.
	ackWait = 15 * time.Second
)

var streams = []jetstream.StreamConfig{
	{
		Name:        runsStream,
		Description: "Puppet runs on their way to ClickHouse",
		Subjects:    []string{queue.Subjects},
		// A work queue shrinks to nothing once drained. Full, it refuses new runs,
		// which their senders keep, instead of dropping old ones.
		Retention: jetstream.WorkQueuePolicy,
		Discard:   jetstream.DiscardNew,
		MaxBytes:  1 << 30,
	},
	{
		Name:        rejectedStream,
		Description: "Messages that Runtrail could not store, with the reason in a header",
		Subjects:    []string{rejectedSubject},
		Discard:     jetstream.DiscardNew, // The message then stays in the queue.
		MaxBytes:    128 << 20,
	},
}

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

// ReadBacklog asks JetStream what waits.
func ReadBacklog(ctx context.Context, q *queue.Queue) (Backlog, error) {
	if err := q.Down(); err != nil {
		return Backlog{}, err
	}
	runs, err := q.Stream(ctx, runsStream)
	if err != nil {
		return Backlog{}, err
	}
	rejected, err := q.Stream(ctx, rejectedStream)
	if err != nil {
		return Backlog{}, err
	}
	waiting := runs.CachedInfo().State
	backlog := Backlog{Messages: waiting.Msgs, SetAside: rejected.CachedInfo().State.Msgs}
	if waiting.Msgs > 0 {
		backlog.Age = max(0, time.Since(waiting.FirstTime))
	}
	return backlog, nil
}

// CreateStreams leaves one that exists as it is, so that an operator can resize or replicate it.
func CreateStreams(ctx context.Context, q *queue.Queue) error {
	for _, config := range streams {
		_, err := q.CreateStream(ctx, config)
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return fmt.Errorf("create the stream %s: %w; NATS must have JetStream on, with 1.2 GiB of file storage to spare", config.Name, err)
		}
	}
	return nil
}

func openConsumer(ctx context.Context, q *queue.Queue) (jetstream.Consumer, error) {
	if err := CreateStreams(ctx, q); err != nil {
		return nil, err
	}
	consumer, err := q.CreateOrUpdateConsumer(ctx, runsStream, jetstream.ConsumerConfig{
		Durable:       consumerName,
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		MaxAckPending: 10_000,
	})
	if err != nil {
		return nil, fmt.Errorf("create the consumer of %s: %w", runsStream, err)
	}
	return consumer, nil
}
