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
	waiting chan parcel
}

type parcel struct {
	batch  Batch
	origin trace.SpanContext
	sent   chan error
}

// NewPacker returns a packer that works while [Packer.Run] does.
func NewPacker(queue *Queue) *Packer {
	return &Packer{queue: queue, waiting: make(chan parcel)}
}

// Send returns once JetStream has the batch on disk.
func (p *Packer) Send(ctx context.Context, batch Batch) error {
	origin := trace.SpanContextFromContext(ctx)
	if len(batch) > PackSize/2 { // Alone, so that it cannot make another's message too large.
		return p.queue.Send(ctx, RelaySubject, batch, origin)
	}
	sent := make(chan error, 1)
	select {
	case p.waiting <- parcel{batch, origin, sent}:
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
			message, parcels := p.pack(first)
			origins := make([]trace.SpanContext, len(parcels))
			for i, parcel := range parcels {
				origins[i] = parcel.origin
			}
			err := p.queue.Send(ctx, RelaySubject, message, origins...)
			for _, parcel := range parcels {
				parcel.sent <- err
			}
		}
	}
}

func (p *Packer) pack(next parcel) (Batch, []parcel) {
	parcels, batches := []parcel{next}, []Batch{next.batch}
	for size := len(next.batch); size < PackSize; size += len(next.batch) {
		select {
		case next = <-p.waiting:
			parcels, batches = append(parcels, next), append(batches, next.batch)
		default:
			return slices.Concat(batches...), parcels
		}
	}
	return slices.Concat(batches...), parcels
}
