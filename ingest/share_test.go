package ingest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server"
	"github.com/runtrail/runtrail/internal/testenv"
)

// sendEach sends so many runs of a node, in a message each.
func sendEach(ctx context.Context, q *queue.Queue, subject, certname string, runs int) (sent int, err error) {
	for ; sent < runs; sent++ {
		batch, _ := queue.Encode(queue.Record{Run: &run.Run{Certname: certname, StartedAt: time.Now(), TransactionUUID: fmt.Sprint(sent, runs)}})
		if err := q.Send(ctx, subject, batch); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

func TestANodeThatFloodsHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t, func(c *server.Config) { c.NoIngest = true })
	q := s.Queue(t)
	if sent, err := sendEach(t.Context(), q, queue.NodeSubject("loud"), "loud", 100); sent != 16 || !errors.Is(err, queue.ErrOverShare) {
		t.Errorf("the queue took %d, and then said %v", sent, err)
	}
	_, err := sendEach(t.Context(), q, queue.NodeSubject("quiet"), "quiet", 2)
	must(t, err)
	_, err = sendEach(t.Context(), q, queue.RelaySubject, "relayed", 100)
	must(t, err)

	s.Config.NoIngest = false
	s = s.Restart(t)
	_, err = sendEach(t.Context(), q, queue.NodeSubject("loud"), "loud", 50) // A backlog goes through as it is stored.
	must(t, err)
	s.WaitFor(t, "SELECT certname, count() FROM runs GROUP BY ALL ORDER BY ALL", "loud 66", "quiet 2", "relayed 100")
}

func TestAQueueOfOneStreamLosesNothingWhenItBecomesTwo(t *testing.T) {
	t.Parallel()
	before := &testenv.Runtrail{NATSURL: testenv.NATS(t, "127.0.0.1:0")}
	q := before.Queue(t)
	_, err := q.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "RUNTRAIL", Subjects: []string{"runs.>"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, MaxBytes: 1 << 30,
	})
	must(t, err)
	_, err = sendEach(t.Context(), q, queue.NodeSubject("web01"), "web01", 40)
	must(t, err)

	s := testenv.Start(t, func(c *server.Config) { c.NATS.URL = before.NATSURL })
	_, err = sendEach(t.Context(), q, queue.NodeSubject("web01"), "web01", 2)
	must(t, err)
	s.WaitFor(t, "SELECT count() FROM runs", "42")
}

func TestAReplayWaitsForItsNodesShare(t *testing.T) {
	t.Parallel()
	s := testenv.Start(t)
	q := s.Queue(t)
	for range 40 {
		must(t, q.Send(t.Context(), queue.NodeSubject("web01"), queue.Batch("not a batch")))
	}
	s.WaitUntilDrained(t)
	if replayed, err := (ingest.SetAside{Queue: q}).Replay(t.Context(), 0); replayed != 40 || err != nil {
		t.Errorf("replayed %d, and then %v", replayed, err)
	}
}
