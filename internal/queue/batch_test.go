package queue_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

func encode(t *testing.T, certname string) queue.Batch {
	t.Helper()
	batch, err := queue.Encode(queue.Record{Run: &run.Run{Certname: certname, StartedAt: time.Unix(1e9, 0)}})
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestDamageSpoilsOnlyTheRecordThatItHits(t *testing.T) {
	first, middle, last := encode(t, "first"), encode(t, "middle"), encode(t, "last")
	for i := range middle {
		flipped := slices.Clone(middle)
		flipped[i] ^= 0xff
		for _, damaged := range []queue.Batch{flipped, middle[:i]} {
			var (
				names  []string
				joined queue.Batch
			)
			batch := slices.Concat(first, damaged, last)
			for piece := range batch.Pieces() {
				joined = append(joined, piece.Bytes...)
				for _, record := range piece.Records {
					names = append(names, record.Certname())
				}
			}
			// Some bytes of a header say nothing.
			if got := fmt.Sprint(names); got != "[first last]" && got != "[first middle last]" || !slices.Equal(joined, batch) {
				t.Fatalf("with damage at byte %d, got %v", i, names)
			}
		}
	}
}

func TestARecordThatWouldTakeTooMuchMemoryIsNotRead(t *testing.T) {
	_, err := batchOf(`{"version": 1, "run": {"certname": "a", "started_at": "2026-01-02T03:04:05Z", "logs": [` + strings.Repeat("{},", 2_000_000) + `{}]}}`).Decode()
	if !errors.Is(err, queue.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	// What could not be read back must not be acknowledged.
	if _, err := queue.Encode(queue.Record{Run: &run.Run{Logs: []run.Log{{Message: strings.Repeat("{", 2_000_000)}}}}); !errors.Is(err, queue.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestVersion1sShipperIsStillUnderstood(t *testing.T) {
	records, err := batchOf(`{"version": 1, "shipper": {"certname": "a", "spool": "/s", "sent_at": "2026-01-02T03:04:05Z", "dropped": 2,
		"last_dropped_at": "2026-01-02T03:04:05Z", "unsent_files": 3, "unsent": [{"path": "p", "reason": "r"}]}}`).Decode()
	if want := "{a /s 2026-01-02 03:04:05 +0000 UTC 2 2026-01-02 03:04:05 +0000 UTC 3 [{p r}]}"; err != nil || fmt.Sprint(*records[0].Shipper) != want {
		t.Errorf("got %v, %v", records, err)
	}
}
