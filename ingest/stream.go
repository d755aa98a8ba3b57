package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/queue"
)

const (
	relayStream     = "RUNTRAIL"
	nodesStream     = "RUNTRAIL_NODES"
	rejectedStream  = "RUNTRAIL_REJECTED"
	rejectedSubject = "runtrail.rejected"
	consumerName    = "ingest"

	// ackWait is how long a message waits for a worker that has died.
	ackWait = 15 * time.Second
	// nodeShare is how many messages of one node can wait. At their largest they fill an eighth of their stream.
	nodeShare = 16
)

// queues carry runs. They are two, because NATS can bound a subject's share only for all of a stream's, and a relay needs all the room.
var queues = []string{relayStream, nodesStream}

// A work queue shrinks to nothing once drained. Full, it refuses new runs, which their senders keep, instead of dropping old ones.
var streams = []jetstream.StreamConfig{
	{
		Name:        relayStream,
		Description: "Puppet runs on their way to ClickHouse, from compilers, imports and the http processor",
		Subjects:    []string{queue.RelaySubject},
		Retention:   jetstream.WorkQueuePolicy,
		Discard:     jetstream.DiscardNew,
		MaxBytes:    1 << 30,
	},
	{
		Name:                 nodesStream,
		Description:          "Puppet runs on their way to ClickHouse, from each node's own shipper",
		Subjects:             []string{queue.NodeSubjects},
		Retention:            jetstream.WorkQueuePolicy,
		Discard:              jetstream.DiscardNew,
		MaxBytes:             1 << 30,
		MaxMsgsPerSubject:    nodeShare,
		DiscardNewPerSubject: true,
	},
	{
		Name:        rejectedStream,
		Description: "Messages that Runtrail could not store, with the reason in a header",
		Subjects:    []string{rejectedSubject},
		Discard:     jetstream.DiscardNew, // The message then stays in the queue.
		MaxBytes:    128 << 20,
	},
}

// CreateStreams leaves one that exists as it is, so that an operator can resize it, but for its subjects and replicas.
// Subjects come last, since no two streams may share one, and an earlier release gave them all to the first.
func CreateStreams(ctx context.Context, q *queue.Queue) error {
	for _, step := range []func(context.Context, *queue.Queue, jetstream.StreamConfig) error{createStream, setSubjects} {
		for _, config := range streams {
			if err := step(ctx, q, config); err != nil {
				return fmt.Errorf("set up the stream %s: %w; NATS must have JetStream on, with 2.2 GiB of file storage to spare on a server for each of --nats-replicas",
					config.Name, err)
			}
		}
	}
	return nil
}

func createStream(ctx context.Context, q *queue.Queue, config jetstream.StreamConfig) error {
	_, err := q.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config.Replicas, config.Subjects = q.Replicas, nil
		_, err = q.CreateStream(ctx, config)
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // Another copy was quicker.
		return err
	}
	return q.Replicate(ctx, config.Name)
}

func setSubjects(ctx context.Context, q *queue.Queue, wanted jetstream.StreamConfig) error {
	stream, err := q.Stream(ctx, wanted.Name)
	if err != nil {
		return err
	}
	if config := stream.CachedInfo().Config; !slices.Equal(config.Subjects, wanted.Subjects) {
		config.Subjects = wanted.Subjects
		_, err = q.UpdateStream(ctx, config)
	}
	return err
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

func openConsumer(ctx context.Context, q *queue.Queue, stream string) (jetstream.Consumer, error) {
	if err := CreateStreams(ctx, q); err != nil {
		return nil, err
	}
	consumer, err := q.CreateOrUpdateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable:       consumerName,
		AckPolicy:     jetstream.AckExplicitPolicy,
		AckWait:       ackWait,
		MaxAckPending: 10_000,
	})
	if err != nil {
		return nil, fmt.Errorf("create the consumer of %s: %w", stream, err)
	}
	return consumer, nil
}
