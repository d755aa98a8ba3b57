package queue

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/trace"
)

// Packer lets many senders share one disk sync: what arrives during one publish
// goes out together in the next.
type Packer struct {
	queue   *Queue
	waiting chan waitingBatch
}

type waitingBatch struct {
	batch  Batch
	origin trace.SpanContext
	sent   chan error
}

// NewPacker returns a packer that works while [Packer.Run] does.
func NewPacker(queue *Queue) *Packer {
	return &Packer{queue: queue, waiting: make(chan waitingBatch)}
}

// Send returns once JetStream has the batch on disk.
func (p *Packer) Send(ctx context.Context, batch Batch) error {
	origin := trace.SpanContextFromContext(ctx)
	if len(batch) > PackSize/2 { // Alone, so that it cannot make another's message too large.
		return p.queue.Send(ctx, RelaySubject, batch, origin)
	}
	sent := make(chan error, 1)
	select {
	case p.waiting <- waitingBatch{batch, origin, sent}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-sent:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Run publishes until ctx ends.
func (p *Packer) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case first := <-p.waiting:
			p.publish(ctx, first)
		}
	}
}

// publish sends a batch together with those that are waiting, up to a full message.
func (p *Packer) publish(ctx context.Context, first waitingBatch) {
	message, origins, results := slices.Clone(first.batch), []trace.SpanContext{first.origin}, []chan error{first.sent}
	for more := true; more && len(message) < PackSize; {
		select {
		case next := <-p.waiting:
			message, origins, results = append(message, next.batch...), append(origins, next.origin), append(results, next.sent)
		default:
			more = false
		}
	}
	err := p.queue.Send(ctx, RelaySubject, message, origins...)
	for _, sent := range results {
		sent <- err
	}
}
