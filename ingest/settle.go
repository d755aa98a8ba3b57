package ingest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/store"
)

// This file sees each record of a message stored or set aside, and only then acknowledges it.
// A lost acknowledgement means a repeat, which the store collapses, so their errors are dropped.

const (
	// insertSize bounds the memory that an insert takes, counted in bytes of JSON.
	insertSize = 8 << 20
	// lastInsertTimeout is how long a stopping worker waits for the insert in hand.
	lastInsertTimeout = 5 * time.Second
)

// fetchedMessage is one that is not acknowledged yet.
type fetchedMessage struct {
	jetstream.Msg
	received time.Time
	// unfit has its records that can never be stored, and reason says why the first cannot.
	unfit  queue.Batch
	reason error
}

// delivery is a record on its way to the store.
type delivery struct {
	queue.Record
	from *fetchedMessage
}

func (w *Worker) settle(ctx context.Context, messages []jetstream.Msg) {
	defer keepInHand(messages)()
	var (
		load   []delivery
		size   int
		opened []*fetchedMessage
	)
	flush := func() bool {
		if !w.storeAll(ctx, load) {
			return false
		}
		for _, m := range opened {
			w.finish(ctx, m)
		}
		load, size, opened = nil, 0, nil
		return true
	}
	for _, message := range messages {
		m := &fetchedMessage{Msg: message}
		for piece := range m.open() {
			w.config.Redaction.Apply(piece.Records)
			for _, record := range piece.Records {
				load = append(load, delivery{record, m})
			}
			if size += piece.Size; size >= insertSize && !flush() {
				return
			}
		}
		opened = append(opened, m)
	}
	flush()
}

// keepInHand stops NATS from delivering the messages again. Release gives back those that are not settled.
func keepInHand(messages []jetstream.Msg) (release func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for pace.Sleep(ctx, ackWait/3) {
			for _, message := range messages {
				_ = message.InProgress()
			}
		}
	}()
	return func() {
		stop()
		for _, message := range messages {
			_ = message.Nak() // It does nothing to one that is settled.
		}
	}
}

// open yields the pieces that can be read. What comes on a node's subject is that node's, whatever it says.
func (m *fetchedMessage) open() iter.Seq[queue.Piece] {
	return func(yield func(queue.Piece) bool) {
		sender, err := m.readEnvelope()
		if err != nil {
			m.reject(m.Data(), err)
			return
		}
		for piece := range queue.Batch(m.Data()).Pieces() {
			if piece.Err != nil {
				m.reject(piece.Bytes, piece.Err)
				continue
			}
			for _, record := range piece.Records {
				if sender != "" {
					record.Confine(sender)
				}
			}
			if !yield(piece) {
				return
			}
		}
	}
}

func (m *fetchedMessage) readEnvelope() (sender string, err error) {
	metadata, err := m.Metadata()
	if err != nil {
		return "", err
	}
	m.received = metadata.Timestamp
	if m.Headers().Get(queue.VersionHeader) == "" {
		return "", errors.New("it has no " + queue.VersionHeader + " header, so no Runtrail sent it")
	}
	return queue.SubjectNode(m.Subject())
}

func (m *fetchedMessage) reject(records queue.Batch, reason error) {
	m.unfit = append(m.unfit, records...)
	if m.reason == nil {
		m.reason = reason
	}
}

// storeAll reports whether it was done before ctx ended. It halves a load that
// ClickHouse refuses for its content, down to the records that are to blame.
func (w *Worker) storeAll(ctx context.Context, load []delivery) bool {
	err := w.storeOrWait(ctx, load)
	switch {
	case !errors.Is(err, store.ErrUnfit):
		return err == nil
	case len(load) > 1:
		return w.storeAll(ctx, load[:len(load)/2]) && w.storeAll(ctx, load[len(load)/2:])
	}
	encoded, failure := queue.Encode(load[0].Record)
	if failure != nil {
		encoded = slices.Clone(load[0].from.Data())
	}
	load[0].from.reject(encoded, fmt.Errorf("%s: %w", load[0].Certname(), err))
	return true
}

func (w *Worker) storeOrWait(ctx context.Context, load []delivery) error {
	for failures := 0; len(load) > 0; failures++ {
		rows := &insertion{runTraces: w.config.RunTraces}
		rows.StoredAt = time.Now()
		err := w.store(ctx, load, rows, failures > 0)
		rows.spans.end(err)
		if err == nil || errors.Is(err, store.ErrUnfit) {
			return err
		}
		if failures%60 == 0 {
			w.config.Log.ErrorContext(rows.spans.inFirst(ctx), "cannot store runs; they wait in the queue", "error", err)
		}
		if !pace.Sleep(ctx, retryWait) {
			return ctx.Err()
		}
	}
	return nil
}

func (w *Worker) store(running context.Context, load []delivery, rows *insertion, isRetry bool) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), store.InsertTimeout)
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(lastInsertTimeout, cancel) })()
	defer func() {
		if bug := recover(); bug != nil { // Or one run would end the server at every start.
			err = fmt.Errorf("%w: it meets a bug in Runtrail: %v", store.ErrUnfit, bug)
		}
	}()
	if isRetry { // So that an outage does not have every run diagnosed and traced once a second.
		if err := w.config.DB.Ping(ctx); err != nil {
			return err
		}
	}
	for _, d := range load {
		rows.add(d.Record, d.from.Subject(), d.from.received)
	}
	if err := rows.send(ctx, w.config.DB); err != nil {
		return err
	}
	w.config.Counters.stored.Add(ctx, int64(len(rows.Runs)))
	return nil
}

func (w *Worker) finish(ctx context.Context, m *fetchedMessage) {
	if m.reason != nil {
		if err := w.setAside(ctx, m); err != nil {
			w.config.Log.Error("cannot set a message aside, so it stays in the queue; replay or discard those at /delivery", "error", err)
			_ = m.NakWithDelay(ackWait)
			return
		}
	}
	_ = m.Ack()
}
