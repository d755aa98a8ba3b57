package shipper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/queue"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// sender empties the spool into JetStream.
type sender struct {
	spool *spool
	queue *queue.Queue
	// relay is for a server, which sends other nodes' runs.
	relay bool
	log   *slog.Logger
}

func (s *sender) follow(ctx context.Context) error {
	complaints := complainer{log: s.log}
	for wait := firstRetry; ; {
		err := s.drain(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		complaints.about("cannot send; the runs wait in the spool", err)

		var (
			added <-chan struct{}
			retry <-chan time.Time
		)
		if err == nil {
			added, wait = s.spool.added, firstRetry
		} else {
			retry, wait = time.After(wait/2+rand.N(wait/2)), min(2*wait, lastRetry)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-added:
		case <-retry:
		}
	}
}

// drain sends the batches, oldest first, and stops at a failure that may pass.
func (s *sender) drain(ctx context.Context) error {
	names, err := s.spool.waiting()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.send(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) send(ctx context.Context, name string) error {
	batch, err := os.ReadFile(s.spool.outbox(name))
	if err != nil {
		return err
	}
	records, err := queue.Batch(batch).Decode()
	if err != nil {
		return s.setAside(name, fmt.Errorf("it is damaged: %w", err))
	}
	subject := queue.RelaySubject
	if !s.relay {
		subject = queue.NodeSubject(records[0].Certname())
	}
	origins := make([]trace.SpanContext, len(records))
	for i, record := range records {
		origins[i] = record.Origin()
	}
	if err := s.queue.Send(ctx, subject, batch, origins...); errors.Is(err, queue.ErrTooLarge) {
		return s.setAside(name, err)
	} else if err != nil {
		return err
	}
	ctx = trace.ContextWithSpanContext(ctx, origins[len(origins)-1])
	if last := records[len(records)-1]; last.Run != nil {
		s.log.InfoContext(ctx, "sent", "records", len(records), "last", last.Run.ID().String())
	} else {
		s.log.InfoContext(ctx, "sent", "records", len(records), "last", "the labels of "+last.Certname())
	}
	return os.Remove(s.spool.outbox(name))
}

func (s *sender) setAside(name string, reason error) error {
	path, err := s.spool.setAside(name, reason)
	if err == nil {
		s.log.Error("set a spool file aside; move it back to the outbox folder to try again", "path", path, "reason", reason)
	}
	return err
}
