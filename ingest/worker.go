package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/queue"
)

const (
	// fetchWait is how long a batch may fill. It also spaces the inserts, each of
	// which costs ClickHouse a part.
	fetchWait = 250 * time.Millisecond
	// insertSize bounds the memory that one fetch takes, counted in runs and log lines.
	insertSize    = 50_000
	insertTimeout = time.Minute
	retryWait     = time.Second

	reasonHeader  = "Runtrail-Reason"
	subjectHeader = "Runtrail-Subject"
)

// Worker moves runs from JetStream to ClickHouse, diagnosing them on the way.
type Worker struct {
	config   Config
	consumer jetstream.Consumer
}

// NewWorker creates the streams if need be, so senders can start once it returns.
func NewWorker(ctx context.Context, config Config) (*Worker, error) {
	consumer, err := openConsumer(ctx, config.Queue)
	if err != nil {
		return nil, err
	}
	return &Worker{config, consumer}, nil
}

// Run works until ctx ends, and then finishes the batch in hand if it can. It
// waits out a failure of either server.
func (w *Worker) Run(ctx context.Context) {
	for ctx.Err() == nil {
		messages, err := w.fetch()
		w.storeOrWait(ctx, messages)
		if err != nil {
			w.reopen(ctx, err)
		}
	}
}

func (w *Worker) fetch() ([]jetstream.Msg, error) {
	// By bytes, since thousands of large messages at once would get the worker cut
	// off as slow. The largest possible message must fit, or it would block the rest.
	batch, err := w.consumer.FetchBytes(int(w.config.Queue.Conn().MaxPayload())+1<<20, jetstream.FetchMaxWait(fetchWait))
	if err != nil {
		return nil, err
	}
	var messages []jetstream.Msg
	for message := range batch.Messages() {
		messages = append(messages, message)
	}
	return messages, batch.Error()
}

// reopen waits, then looks for the consumer again: NATS may have come back without it.
func (w *Worker) reopen(ctx context.Context, cause error) {
	if w.config.Queue.Conn().IsConnected() {
		w.config.Log.Warn("cannot fetch from the queue; trying again", "error", cause)
	}
	if !sleep(ctx, retryWait) {
		return
	}
	if consumer, err := openConsumer(ctx, w.config.Queue); err == nil {
		w.consumer = consumer
	}
}

func (w *Worker) storeOrWait(ctx context.Context, messages []jetstream.Msg) {
	for failures := 0; len(messages) > 0; failures++ {
		rows := &insertion{runTraces: w.config.RunTraces}
		stored, err := w.store(context.WithoutCancel(ctx), messages, rows, failures > 0)
		rows.spans.end(err)
		for _, message := range messages[:stored] {
			_ = message.Ack() // A lost ack means a repeat, which the store collapses.
		}
		messages = messages[stored:]
		if err == nil {
			continue
		}
		if failures%60 == 0 {
			w.config.Log.ErrorContext(rows.spans.inFirst(ctx), "cannot store runs; they wait in the queue", "error", err)
		}
		for _, message := range messages {
			_ = message.InProgress() // Likewise.
		}
		if !sleep(ctx, retryWait) {
			return
		}
	}
}

// store makes one insert, and returns how many of the first messages it settled.
func (w *Worker) store(ctx context.Context, messages []jetstream.Msg, rows *insertion, isRetry bool) (settled int, err error) {
	ctx, cancel := context.WithTimeout(ctx, insertTimeout)
	defer cancel()
	if isRetry { // So that an outage does not have every run diagnosed and traced once a second.
		if err := w.config.DB.Ping(ctx); err != nil {
			return 0, err
		}
	}
	for ; settled < len(messages) && rows.size < insertSize; settled++ {
		records, reason := decode(messages[settled])
		if reason != nil {
			if settled > 0 {
				break // Settled alone, next time, so that a failed insert does not repeat it.
			}
			if err := w.setAside(ctx, messages[0], reason); err != nil {
				return 0, err
			}
			return 1, nil
		}
		metadata, err := messages[settled].Metadata()
		if err != nil {
			return 0, err
		}
		for _, record := range records {
			rows.add(record, messages[settled].Subject(), metadata.Timestamp)
		}
	}
	if err := rows.send(ctx, w.config.DB); err != nil {
		return 0, err
	}
	w.config.Counters.stored.Add(ctx, int64(len(rows.runs)))
	if rows.earliest != nil {
		w.config.Judge.note(*rows.earliest)
	}
	return settled, nil
}

func decode(message jetstream.Msg) ([]queue.Record, error) {
	if message.Headers().Get(queue.VersionHeader) == "" {
		return nil, errors.New("it has no " + queue.VersionHeader + " header, so no Runtrail sent it")
	}
	return queue.Batch(message.Data()).Decode()
}

// setAside keeps a message that can never be stored, so that it blocks nothing.
func (w *Worker) setAside(ctx context.Context, message jetstream.Msg, reason error) error {
	w.config.Log.Error("setting a message aside", "stream", rejectedStream, "subject", message.Subject(), "reason", reason)
	_, err := w.config.Queue.PublishMsg(ctx, &nats.Msg{
		Subject: rejectedSubject,
		Data:    message.Data(),
		Header:  nats.Header{reasonHeader: {fmt.Sprintf("%.300s", reason)}, subjectHeader: {message.Subject()}},
	})
	if errors.Is(err, nats.ErrMaxPayload) {
		// Senders leave room for these headers, so it is not ours, and must not block the queue.
		w.config.Log.Error("dropping that message instead: it is too large to keep with its reason")
		return nil
	}
	return err
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
