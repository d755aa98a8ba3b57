// Package queue is the way between those who send runs and those who store them:
// the record format, and the JetStream subjects that carry it.
package queue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	// Subjects matches every subject that carries runs.
	Subjects = "runs.>"
	// RelaySubject is for a sender of other nodes' runs, such as a compiler.
	RelaySubject = "runs.relay"
	// VersionHeader is on every message, and holds [Version].
	VersionHeader = "Runtrail-Version"

	// PackSize is how far a sender fills a message with records. It is well under
	// the 1 MiB that a stock NATS server takes.
	PackSize = 512 << 10

	nodePrefix = "runs.node."
	// headerRoom is what a message needs beside its batch.
	headerRoom     = 1 << 10
	publishTimeout = 20 * time.Second
)

// ErrTooLarge marks a batch that does not fit one message.
var ErrTooLarge = errors.New("the run is larger, compressed, than the NATS server's max_payload")

// NodeSubject is for a node's own runs. The name is in hex because a certname's
// dots would split the subject.
func NodeSubject(certname string) string {
	return nodePrefix + hex.EncodeToString([]byte(certname))
}

// Queue is a connection to JetStream.
type Queue struct{ jetstream.JetStream }

// Connect returns a connection that, once made, never gives up reconnecting.
func Connect(url, name string, log *slog.Logger, options ...nats.Option) (*Queue, error) {
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name(name),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(reconnectDelay),
		// Fail at once while disconnected: the caller still has the runs, and retries.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost the connection to NATS; reconnecting", "error", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected to NATS", "url", conn.ConnectedUrlRedacted()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reported an error", "error", err) }),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w; check --nats, and that the server is up", err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Queue{js}, nil
}

// reconnectDelay doubles up to 16 s, with jitter so that a fleet does not return at once.
func reconnectDelay(attempts int) time.Duration {
	ceiling := 250 * time.Millisecond << min(attempts, 6)
	return ceiling/2 + rand.N(ceiling/2)
}

// Close ends the connection.
func (q *Queue) Close() { q.Conn().Close() }

// Send returns once JetStream has the batch on disk. Origins are those of its records.
func (q *Queue) Send(ctx context.Context, subject string, batch Batch, origins ...trace.SpanContext) error {
	name, attributes := Operation("send", subject)
	ctx, span := telemetry.StartShared(ctx, name, origins, attributes, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(semconv.MessagingBatchMessageCount(len(origins)), semconv.MessagingMessageBodySize(len(batch))))
	err := q.publish(ctx, subject, batch)
	telemetry.End(span, err)
	return err
}

func (q *Queue) publish(ctx context.Context, subject string, batch Batch) error {
	if !q.Conn().IsConnected() {
		return errors.New("not connected to NATS")
	}
	if limit := q.Conn().MaxPayload(); int64(len(batch)+headerRoom) > limit {
		return fmt.Errorf("%w (%d bytes, of %d)", ErrTooLarge, len(batch), limit)
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	// No Nats-Msg-Id: ids are stream-wide, so one node could suppress another's
	// message. Duplicates collapse in the store instead.
	message := &nats.Msg{Subject: subject, Data: batch, Header: nats.Header{VersionHeader: {strconv.Itoa(Version)}}}
	_, err := q.PublishMsg(ctx, message)
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		return fmt.Errorf("%w: runtrail serve creates it, and must use the same NATS", err)
	}
	return err
}
