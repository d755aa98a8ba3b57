package ingest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	// A batch fills until no message comes for fetchWait, and at most for fillTime.
	// That spaces the inserts, each of which costs ClickHouse a part.
	fetchWait = 250 * time.Millisecond
	fillTime  = time.Second
	// pullExpiry is how soon the worker finds that NATS has lost the consumer.
	pullExpiry = 10 * time.Second
	retryWait  = time.Second
)

// Worker moves runs from JetStream to ClickHouse, diagnosing them on the way.
type Worker struct{ config Config }

// NewWorker returns one that works while [Worker.Run] does.
func NewWorker(config Config) *Worker { return &Worker{config} }

// Run works until ctx ends, and then finishes the batch in hand if it can. It
// waits out a failure of either server.
func (w *Worker) Run(ctx context.Context) {
	var draining sync.WaitGroup
	for _, stream := range queues {
		draining.Go(func() { w.drain(ctx, stream) })
	}
	draining.Wait()
}

func (w *Worker) drain(ctx context.Context, stream string) {
	for complaints := (telemetry.Complainer{}); ; {
		if err := w.consume(ctx, stream); ctx.Err() == nil && w.config.Queue.Down() == nil {
			complaints.About(w.config.Log, "cannot fetch from the queue; trying again", err)
		}
		if !pace.Sleep(ctx, retryWait) {
			return
		}
	}
}

func (w *Worker) consume(ctx context.Context, stream string) error {
	consumer, err := openConsumer(ctx, w.config.Queue, stream) // NATS may have come back without it.
	if err != nil {
		return err
	}
	// By bytes, since thousands of large messages at once would get the worker cut
	// off as slow. The largest possible message must fit, or it would block the rest.
	largest := int(w.config.Queue.Conn().MaxPayload()) + 1<<20
	incoming, err := consumer.Messages(jetstream.PullMaxBytes(2*largest), jetstream.PullExpiry(pullExpiry))
	if err != nil {
		return err
	}
	defer giveBack(incoming)
	for err == nil {
		var messages []jetstream.Msg
		messages, err = gather(ctx, incoming, largest)
		w.settle(ctx, messages)
		err = errors.Join(err, ctx.Err())
	}
	return err
}

// gather waits for a message, and takes with it those that follow soon.
func gather(ctx context.Context, incoming jetstream.MessagesContext, room int) ([]jetstream.Msg, error) {
	first, err := incoming.Next(jetstream.NextContext(ctx))
	if err != nil {
		return nil, err
	}
	messages := []jetstream.Msg{first}
	for end := time.Now().Add(fillTime); room > 0 && time.Now().Before(end); {
		next, err := incoming.Next(jetstream.NextMaxWait(max(min(time.Until(end), fetchWait), time.Millisecond)))
		if errors.Is(err, nats.ErrTimeout) {
			break
		} else if err != nil {
			return messages, err
		}
		messages, room = append(messages, next), room-len(next.Data())
	}
	return messages, nil
}

// giveBack returns what was fetched ahead, which would otherwise wait out [ackWait].
func giveBack(incoming jetstream.MessagesContext) {
	defer incoming.Stop()
	incoming.Drain()
	for {
		message, err := incoming.Next(jetstream.NextMaxWait(fetchWait))
		if err != nil {
			return
		}
		_ = message.Nak() // If that is lost, it only comes back later.
	}
}
