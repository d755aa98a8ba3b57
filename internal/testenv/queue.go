package testenv

import (
	"testing"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// Queue connects to the server's NATS until the test ends.
func (r *Runtrail) Queue(t testing.TB) *queue.Queue {
	t.Helper()
	q, err := queue.Connect(queue.Address{URL: r.NATSURL}, "test", Log(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(q.Close)
	return q
}

// Publish sends runs in one message, as a shipper does. Unlike an import, it sends known ones too.
func (r *Runtrail) Publish(t testing.TB, runs ...*run.Run) {
	t.Helper()
	batch, err := queue.Encode(queue.RunRecords(runs)...)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.Queue(t).Send(t.Context(), queue.RelaySubject, batch); err != nil {
		t.Fatal(err)
	}
}

// WaitUntilDrained waits until every message is settled, and returns how many there have been.
func (r *Runtrail) WaitUntilDrained(t testing.TB) (messages uint64) {
	t.Helper()
	q := r.Queue(t)
	Eventually(t, "the queue is empty", func() bool {
		messages = 0
		for _, name := range []string{"RUNTRAIL", "RUNTRAIL_NODES"} {
			stream, err := q.Stream(t.Context(), name)
			if err != nil || stream.CachedInfo().State.Msgs > 0 { // A cluster may be choosing its leader.
				return false
			}
			messages += stream.CachedInfo().State.LastSeq
		}
		return true
	})
	return messages
}
