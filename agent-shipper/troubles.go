package shipper

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	// retellInterval lets the server forget the troubles of a shipper that is gone.
	retellInterval = time.Hour
	maxUnsentNamed = 10
)

// troubles tells the server what this shipper could not deliver, since nobody reads ten thousand logs.
type troubles struct {
	spool     *spool
	link      *link
	redaction redact.Rules

	mu      sync.Mutex
	dropped drops
	// unreadable has the reason for each path.
	unreadable map[string]string

	// saved is what the spool's file holds. Without a file there never was any trouble, and it is nil.
	saved  *drops
	told   run.Shipper
	toldAt time.Time
}

type drops struct {
	Count  uint64    `json:"dropped"`
	LastAt time.Time `json:"last_dropped_at,omitzero"`
}

func newTroubles(spool *spool, link *link, redaction redact.Rules) *troubles {
	t := &troubles{spool: spool, link: link, redaction: redaction, unreadable: map[string]string{}}
	if content, err := os.ReadFile(filepath.Join(spool.dir, troublesFile)); err == nil {
		_ = json.Unmarshal(content, &t.dropped) // A damaged count begins again.
		t.saved = new(t.dropped)
	}
	return t
}

func (t *troubles) countDrop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropped = drops{t.dropped.Count + 1, time.Now().UTC()}
}

func (t *troubles) noteUnreadable(path string, reason error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unreadable[path] = reason.Error()
}

func (t *troubles) forget(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.unreadable, path)
}

func (t *troubles) follow(ctx context.Context) {
	for pace.Sleep(ctx, watchInterval) {
		_ = t.tell(ctx) // The sender logs the same errors.
	}
}

// tell sends the status if it has changed, and hourly while there is trouble. A shipper that never had any sends none.
func (t *troubles) tell(ctx context.Context) error {
	now, dropped := t.gather()
	troubled := now.Dropped+now.UnsentFiles > 0
	if !troubled && t.saved == nil && t.toldAt.IsZero() {
		return nil
	}
	if t.saved == nil || *t.saved != dropped {
		content, err := json.Marshal(dropped)
		if err == nil && durable.Write(filepath.Join(t.spool.dir, troublesFile), bytes.NewReader(content)) == nil { // The disk may be full.
			t.saved = &dropped
		}
	}
	if reflect.DeepEqual(now, t.told) && (!troubled || time.Since(t.toldAt) < retellInterval) {
		return nil
	}
	sent := now
	sent.SentAt = time.Now()
	if err := t.link.sendNow(ctx, queue.Record{Shipper: &sent}); err != nil {
		return err
	}
	t.told, t.toldAt = now, sent.SentAt
	return nil
}

func (t *troubles) gather() (run.Shipper, drops) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.unreadable, func(path, _ string) bool {
		_, err := os.Lstat(path)
		return os.IsNotExist(err)
	})
	unsent := t.spool.setAsideReasons()
	maps.Copy(unsent, t.unreadable)
	now := run.Shipper{
		Certname: hostName(), Spool: t.spool.dir, Dropped: t.dropped.Count, LastDroppedAt: t.dropped.LastAt, UnsentFiles: uint64(len(unsent)),
	}
	for _, path := range slices.Sorted(maps.Keys(unsent))[:min(len(unsent), maxUnsentNamed)] {
		now.Unsent = append(now.Unsent, run.UnsentFile{Path: path, Reason: fmt.Sprintf("%.*s", maxReasonLength, t.redaction.Text(unsent[path]))})
	}
	return now, t.dropped
}
