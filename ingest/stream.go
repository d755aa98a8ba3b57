package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/pace"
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

// AwaitStored returns once all that is in the queue now has left it.
func AwaitStored(ctx context.Context, q *queue.Queue) error {
	var last uint64
	for {
		runs, err := q.Stream(ctx, runsStream)
		if err != nil {
			return fmt.Errorf("ask the queue what waits: %w", err)
		}
		waiting := runs.CachedInfo().State
		if last = cmp.Or(last, waiting.LastSeq); waiting.Msgs == 0 || waiting.FirstSeq > last {
			return nil
		}
		if (Backlog{Age: time.Since(waiting.FirstTime)}).Stuck() {
			return errors.New("the queue holds runs that are not stored yet, and could bring back what is removed: see /delivery")
		}
		if !pace.Sleep(ctx, fetchWait) {
			return ctx.Err()
		}
	}
}

// CreateStreams leaves one that exists as it is, so that an operator can resize it, but for the queue's replicas.
func CreateStreams(ctx context.Context, q *queue.Queue) error {
	for _, config := range streams {
		config.Replicas = q.Replicas
		_, err := q.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = q.CreateStream(ctx, config)
		} else if err == nil {
			err = q.Replicate(ctx, config.Name)
		}
		if err != nil {
			return fmt.Errorf("set up the stream %s: %w; NATS must have JetStream on, with 1.2 GiB of file storage to spare on a server for each of --nats-replicas",
				config.Name, err)
		}
	}
	return nil
}

// DescribeStreams says how they are kept, or what is wrong with one.
func DescribeStreams(ctx context.Context, q *queue.Queue) (string, error) {
	var found []string
	for _, config := range streams {
		stream, err := q.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return "", fmt.Errorf("there is no stream %s: start the server, or give runtrail migrate this --nats", config.Name)
		} else if err != nil {
			return "", fmt.Errorf("ask for the stream %s: %w; JetStream must be on, and most of its servers up", config.Name, err)
		}
		info := stream.CachedInfo()
		found = append(found, fmt.Sprintf("%s has %s and %s", config.Name, human.Count(info.State.Msgs, "message"), human.Count(info.Config.Replicas, "replica")))
		for _, peer := range cmp.Or(info.Cluster, &jetstream.ClusterInfo{}).Replicas {
			if peer.Offline {
				found = append(found, "the one on "+peer.Name+" is offline")
			}
		}
	}
	return strings.Join(found, "; "), nil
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
