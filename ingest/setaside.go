package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/queue"
)

const (
	reasonHeader  = "Runtrail-Reason"
	subjectHeader = "Runtrail-Subject"
)

// setAside keeps what can never be stored as it is, so that it blocks nothing.
func (w *Worker) setAside(ctx context.Context, m *fetchedMessage) error {
	reason, body := w.config.Redaction.Text(m.reason.Error()), m.unfit
	if room := int(w.config.Queue.Conn().MaxPayload()) - queue.HeaderRoom; len(body) > room { // Runtrail's own senders leave it.
		reason, body = "its end is cut off to make room for this reason: "+reason, body[:room]
	}
	reason = fmt.Sprintf("%.300s", human.OneLine(reason))
	header := nats.Header{reasonHeader: {reason}, subjectHeader: {fmt.Sprintf("%.600s", m.Subject())}}
	if version := m.Headers().Get(queue.VersionHeader); version != "" {
		header.Set(queue.VersionHeader, fmt.Sprintf("%.10s", version))
	}
	if _, err := w.config.Queue.PublishMsg(ctx, &nats.Msg{Subject: rejectedSubject, Data: body, Header: header}); err != nil {
		return err
	}
	w.config.Log.Error("set a message aside; see /delivery", "subject", m.Subject(), "reason", reason)
	return nil
}

// SetAside is the messages that could not be stored.
type SetAside struct{ Queue *queue.Queue }

// UnfitMessage is one of them.
type UnfitMessage struct {
	ID uint64    `json:"id"`
	At time.Time `json:"set_aside_at"`
	// Sender is empty unless it came as one node's own.
	Sender string `json:"sender"`
	Bytes  int    `json:"bytes"`
	Reason string `json:"reason"`
}

// ErrNotSetAside means that no message has that id.
var ErrNotSetAside = errors.New("no message with that id is set aside")

// List returns the oldest, up to limit.
func (s SetAside) List(ctx context.Context, limit int) ([]UnfitMessage, error) {
	listed := []UnfitMessage{}
	_, err := s.each(ctx, 0, limit, func(_ jetstream.Stream, message *jetstream.RawStreamMsg) error {
		sender, _ := queue.SubjectNode(message.Header.Get(subjectHeader))
		listed = append(listed, UnfitMessage{message.Sequence, message.Time.UTC(), sender, len(message.Data), message.Header.Get(reasonHeader)})
		return nil
	})
	return listed, err
}

// Body returns one's content.
func (s SetAside) Body(ctx context.Context, id uint64) (body []byte, err error) {
	_, err = s.each(ctx, id, 1, func(_ jetstream.Stream, message *jetstream.RawStreamMsg) error {
		body = message.Data
		return nil
	})
	return body, err
}

// Replay puts one back in the queue as it came, or all for the id 0, and returns how many.
func (s SetAside) Replay(ctx context.Context, id uint64) (int, error) {
	return s.each(ctx, id, 0, func(stream jetstream.Stream, message *jetstream.RawStreamMsg) error {
		again := nats.NewMsg(message.Header.Get(subjectHeader))
		again.Data = message.Data
		if version := message.Header.Get(queue.VersionHeader); version != "" {
			again.Header.Set(queue.VersionHeader, version)
		}
		if err := s.Queue.SendMessage(ctx, again); err != nil {
			return err
		}
		return stream.SecureDeleteMsg(ctx, message.Sequence)
	})
}

// Discard deletes one, or all for the id 0, and returns how many.
func (s SetAside) Discard(ctx context.Context, id uint64) (int, error) {
	return s.each(ctx, id, 0, func(stream jetstream.Stream, message *jetstream.RawStreamMsg) error {
		return stream.SecureDeleteMsg(ctx, message.Sequence)
	})
}

// Sifting says what may not stay in a message.
type Sifting struct {
	// Unwanted takes the node whose own message it is, if any, and the text of a record as far as it can be read.
	Unwanted func(sender string, record []byte) bool
	Reword   func(reason string) string
}

// Sift discards the unwanted records, or only counts. It returns how many messages that changes.
func (s SetAside) Sift(ctx context.Context, by Sifting, write bool) (changed int, err error) {
	_, err = s.each(ctx, 0, 0, func(stream jetstream.Stream, message *jetstream.RawStreamMsg) error {
		sender, _ := queue.SubjectNode(message.Header.Get(subjectHeader))
		rest, reason := &nats.Msg{Subject: rejectedSubject, Header: message.Header}, message.Header.Get(reasonHeader)
		for piece := range queue.Batch(message.Data).Pieces() {
			if !by.Unwanted(sender, piece.Text()) {
				rest.Data = append(rest.Data, piece.Bytes...)
			}
		}
		reworded := by.Reword(reason)
		if len(rest.Data) == len(message.Data) && reworded == reason {
			return nil
		}
		rest.Header.Set(reasonHeader, reworded)
		if changed++; !write {
			return nil
		}
		if len(rest.Data) > 0 {
			if _, err := s.Queue.PublishMsg(ctx, rest); err != nil {
				return err
			}
		}
		return stream.SecureDeleteMsg(ctx, message.Sequence)
	})
	if err != nil {
		return changed, fmt.Errorf("go through what is set aside: %w", err)
	}
	return changed, nil
}

// each visits the message with that id, or for 0 all that are there now. A limit of 0 is none.
func (s SetAside) each(ctx context.Context, id uint64, limit int, visit func(jetstream.Stream, *jetstream.RawStreamMsg) error) (visited int, err error) {
	stream, err := s.Queue.Stream(ctx, rejectedStream)
	if err != nil {
		return 0, err
	}
	next, last := max(1, stream.CachedInfo().State.FirstSeq), stream.CachedInfo().State.LastSeq
	if id != 0 {
		next, last = id, id
	}
	for ; next <= last && (limit == 0 || visited < limit); visited++ {
		message, err := stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(rejectedSubject))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Sequence > last {
			break
		} else if err != nil {
			return visited, err
		}
		if err := visit(stream, message); err != nil {
			return visited, err
		}
		next = message.Sequence + 1
	}
	if id != 0 && visited == 0 {
		return 0, ErrNotSetAside
	}
	return visited, nil
}
