package shipper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
	// outboxInterval is how soon it finds a file that was moved to the outbox by hand.
	outboxInterval = 5 * time.Second
)

// sender empties the spool into JetStream.
type sender struct {
	spool *spool
	link  *link
	log   *slog.Logger
}

func (s *sender) follow(ctx context.Context) {
	var complaints telemetry.Complainer
	for retries := pace.Retries(firstRetry, lastRetry); ; {
		_, _, err := s.link.connect(ctx) // Also with nothing to send, so that a mistake shows at once.
		if err == nil {
			err = s.drain(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		complaints.About(s.log, "cannot send; the runs wait in the spool", err)

		added, again := s.spool.added, outboxInterval
		if err == nil {
			retries.Reset()
		} else {
			added, again = nil, retries.NextBackOff()
		}
		select {
		case <-ctx.Done():
			return
		case <-added:
		case <-time.After(again):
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
		if err := s.sendFile(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// sendFile sends all of a file that is whole, and sets the file aside if some is not.
func (s *sender) sendFile(ctx context.Context, name string) error {
	content, err := os.ReadFile(s.spool.outbox(name))
	if err != nil {
		return s.setAside(name, err)
	}
	var (
		whole   queue.Batch
		records []queue.Record
		flaw    error
	)
	for piece := range queue.Batch(content).Pieces() {
		if piece.Err == nil {
			whole, records = append(whole, piece.Bytes...), append(records, piece.Records...)
		} else if flaw == nil {
			flaw = fmt.Errorf("record %d: %w", len(records)+1, piece.Err)
		}
	}
	if len(records) > 0 {
		err = s.send(ctx, whole, records, isRelayed(name))
	}
	switch {
	case errors.Is(err, queue.ErrTooLarge):
		return s.setAside(name, err)
	case err != nil:
		return err
	case flaw != nil && len(records) > 0:
		return s.setAside(name, fmt.Errorf("%w; the file's other records were sent", flaw))
	case flaw != nil:
		return s.setAside(name, flaw)
	}
	return os.Remove(s.spool.outbox(name))
}

func (s *sender) send(ctx context.Context, batch queue.Batch, records []queue.Record, relayed bool) error {
	node := records[0].Certname()
	if relayed || slices.ContainsFunc(records, func(r queue.Record) bool { return r.Certname() != node }) {
		node = ""
	}
	origins := make([]trace.SpanContext, len(records))
	for i, record := range records {
		origins[i] = record.Origin()
	}
	if err := s.link.send(ctx, node, batch, origins...); err != nil {
		return err
	}
	ctx = trace.ContextWithSpanContext(ctx, origins[len(origins)-1])
	if last := records[len(records)-1]; last.Run != nil {
		s.log.InfoContext(ctx, "sent", "records", len(records), "last", last.Run.ID().String())
	} else if last.Labels != nil {
		s.log.InfoContext(ctx, "sent", "records", len(records), "last", "the labels of "+last.Certname())
	} else {
		s.log.DebugContext(ctx, "sent", "records", len(records))
	}
	return nil
}

func (s *sender) setAside(name string, reason error) error {
	path, err := s.spool.setAside(name, reason)
	if err == nil {
		s.log.Error("set a spool file aside; "+setAsideAdvice, "path", path, "reason", reason)
	}
	return err
}
