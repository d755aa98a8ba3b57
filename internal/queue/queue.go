// Package queue is the way between those who send runs and those who store them:
// the record format, and the JetStream subjects that carry it.
package queue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	semconv "go.opentelemetry.io/otel/semconv/v1.43.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	// Subjects matches every subject that a shipper uses.
	Subjects = "runs.>"
	// NodeSubjects matches that of any node.
	NodeSubjects = nodePrefix + "*"
	// RelaySubject is for a sender of other nodes' runs, such as a compiler.
	RelaySubject = "runs.relay"
	// VersionHeader is on every message, and holds [Version].
	VersionHeader = "Runtrail-Version"

	// PackSize is how far a sender fills a message with records. It is well under
	// the 1 MiB that a stock NATS server takes.
	PackSize = 512 << 10
	// HeaderRoom is what a message needs beside its batch.
	HeaderRoom = 2 << 10

	nodePrefix = "runs.node."
	// A message has publishTimeout, and a second more for each slowestRate bytes.
	publishTimeout = 10 * time.Second
	slowestRate    = 32 << 10
	// A node that has used up its share of the queue retries at shareInterval for shareWait, while ingest catches up.
	shareInterval, shareWait = 250 * time.Millisecond, 10 * time.Second
)

var (
	// ErrTooLarge marks a run that does not fit one message.
	ErrTooLarge = errors.New("the run is too large")
	// ErrNoAnswer marks a message that may or may not have been taken.
	ErrNoAnswer = errors.New("NATS does not answer")
	// ErrDenied marks a subject that the sender may not use.
	ErrDenied = errors.New("NATS does not let this sender publish on that subject")
	// ErrOverShare marks a message of a node that has as many in the queue as one may.
	ErrOverShare = errors.New("this node has its whole share of the queue, and nothing of it is being stored: see /delivery on the server")
	// ErrDisconnected marks a failure that the next connection may mend.
	ErrDisconnected = errors.New("not connected to NATS")
)

// NodeSubject is for a node's own runs. The name is in hex because a certname's
// dots would split the subject.
func NodeSubject(certname string) string { return nodePrefix + hex.EncodeToString([]byte(certname)) }

// NodeInbox begins the subjects on which a node with a certificate gets its acknowledgements.
func NodeInbox(certname string) string { return "_INBOX." + hex.EncodeToString([]byte(certname)) }

// SubjectNode is the inverse of [NodeSubject]. The name is empty for [RelaySubject].
func SubjectNode(subject string) (certname string, err error) {
	if subject == RelaySubject {
		return "", nil
	}
	name, err := hex.DecodeString(strings.TrimPrefix(subject, nodePrefix))
	if err != nil || run.ValidateCertname(string(name)) != nil {
		return "", errors.New("its subject is neither " + RelaySubject + " nor a node's")
	}
	return string(name), nil
}

// Replicate gives a stream the queue's number of replicas, if it has one.
func (q *Queue) Replicate(ctx context.Context, name string) error {
	if q.Replicas == 0 {
		return nil
	}
	stream, err := q.Stream(ctx, name)
	if err != nil {
		return err
	}
	if config := stream.CachedInfo().Config; config.Replicas != q.Replicas {
		config.Replicas = q.Replicas
		_, err = q.UpdateStream(ctx, config)
	}
	return err
}

// Send returns once JetStream has the batch on disk. Origins are those of its records.
func (q *Queue) Send(ctx context.Context, subject string, batch Batch, origins ...trace.SpanContext) error {
	name, attributes := Operation("send", subject)
	ctx, span := telemetry.StartShared(ctx, name, origins, attributes, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(semconv.MessagingBatchMessageCount(len(origins)), semconv.MessagingMessageBodySize(len(batch))))
	// No Nats-Msg-Id: ids are stream-wide, so one node could suppress another's
	// message. Duplicates collapse in the store instead.
	err := q.SendMessage(ctx, &nats.Msg{Subject: subject, Data: batch, Header: nats.Header{VersionHeader: {strconv.Itoa(Version)}}})
	telemetry.End(span, err)
	return err
}

// SendMessage is like [Queue.Send], but adds no header and no span.
func (q *Queue) SendMessage(ctx context.Context, message *nats.Msg) error {
	err := q.publish(ctx, message)
	for began := time.Now(); errors.Is(err, ErrOverShare) && time.Since(began) < shareWait && pace.Sleep(ctx, shareInterval); {
		err = q.publish(ctx, message)
	}
	return err
}

func (q *Queue) publish(ctx context.Context, message *nats.Msg) error {
	if err := q.Down(); err != nil {
		return err
	}
	if limit := q.Conn().MaxPayload(); int64(len(message.Data)+HeaderRoom) > limit {
		return fmt.Errorf("%w: it has %d bytes compressed, and NATS's max_payload is %d", ErrTooLarge, len(message.Data), limit)
	}
	ctx, cancel := q.untilInterrupted(ctx, publishTimeout+time.Duration(len(message.Data)/slowestRate)*time.Second)
	defer cancel()

	_, err := q.PublishMsg(ctx, message)
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), ErrNoAnswer):
		q.abandon()
		return ErrNoAnswer
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return fmt.Errorf("%w: runtrail serve creates it, and must use the same NATS", err)
	case strings.Contains(err.Error(), "maximum bytes exceeded"): // It shares its code with every other failure to store.
		return errors.New("the queue is full, because runs are not being stored")
	case strings.Contains(err.Error(), "maximum messages per subject exceeded"):
		return ErrOverShare
	}
	return err
}
