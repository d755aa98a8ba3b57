package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/nats-io/nats.go/jetstream"
)

// The state's place and version, which docs/formats.md describes.
const (
	bucket       = "RUNTRAIL_ALERTS"
	stateKey     = "state"
	stateVersion = 1
)

// longestBreak is how long a server may be down, and a pending alert still count the time before.
const longestBreak = time.Hour

var errNewerState = errors.New("run the newer Runtrail that wrote it")

type storedState struct {
	Version int                   `json:"version"`
	SavedAt time.Time             `json:"saved_at"`
	Rules   map[string]*ruleState `json:"rules"`
	// Deliveries is by the receiver's id.
	Deliveries map[string]delivery `json:"deliveries"`
}

// restore takes up the stored state, if that has changed since it last did.
func (e *Engine) restore(ctx context.Context) error {
	e.saving.Lock()
	defer e.saving.Unlock()
	ctx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	var entry jetstream.KeyValueEntry
	values, err := e.bucket.Open(ctx)
	if err == nil {
		entry, err = values.Get(ctx, stateKey)
	}
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound), err == nil && entry.Created().Equal(e.restored):
		return nil
	case err != nil:
		return fmt.Errorf("read the alerts' state from NATS: %w", err)
	}
	var stored storedState
	unzipped, err := gzip.NewReader(bytes.NewReader(entry.Value()))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&stored)
	}
	if stored.Version > stateVersion {
		return fmt.Errorf("the alerts' state has version %d and this Runtrail knows only %d: %w", stored.Version, stateVersion, errNewerState)
	}
	if e.restored = entry.Created(); err != nil {
		e.config.Log.Error("the alerts' state is damaged; going on without it", "bucket", bucket, "error", err)
	} else {
		e.takeUp(stored)
	}
	return nil
}

func (e *Engine) takeUp(stored storedState) {
	e.mu.Lock()
	defer e.mu.Unlock()
	clear(e.states)
	for name, state := range stored.Rules {
		if time.Since(stored.SavedAt) > longestBreak {
			state.Active = slices.DeleteFunc(state.Active, func(a tracked) bool { return a.State == Pending })
		}
		e.states[name] = state
	}
	for _, r := range e.receivers {
		r.delivery = stored.Deliveries[r.id]
	}
}

// save goes on when it fails: alerts are needed most while NATS is down.
func (e *Engine) save(ctx context.Context) {
	e.saving.Lock()
	defer e.saving.Unlock()
	// What a receiver has just been told must be noted, even if the server is stopping.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queueTimeout)
	defer cancel()
	err := errors.New("NATS has not renewed this copy's lease") // Another's state may be the one that counts by now.
	if e.config.Alone || e.lease.Held() {
		err = e.write(ctx)
	}
	e.unsaved.About(e.config.Log, "cannot save the alerts' state; a restart now could repeat notifications", err)
}

// replaceStored empties the bucket first, because NATS leaves a key's earlier values in its files. The lease's holder takes that again.
func (e *Engine) replaceStored(ctx context.Context) error {
	e.saving.Lock()
	defer e.saving.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queueTimeout)
	defer cancel()
	stream, err := e.config.Queue.Stream(ctx, e.bucket.Stream())
	if err != nil {
		return err
	}
	if err := stream.Purge(ctx); err != nil {
		return err
	}
	return e.write(ctx)
}

func (e *Engine) write(ctx context.Context) error {
	var value bytes.Buffer
	zipped := gzip.NewWriter(&value)
	e.mu.Lock()
	stored := storedState{stateVersion, time.Now().UTC(), e.states, map[string]delivery{}}
	for _, r := range e.receivers {
		stored.Deliveries[r.id] = r.delivery
	}
	err := json.NewEncoder(zipped).Encode(stored)
	e.mu.Unlock()
	if err := errors.Join(err, zipped.Close()); err != nil {
		return err
	}
	values, err := e.bucket.Open(ctx)
	if err == nil {
		_, err = values.Put(ctx, stateKey, value.Bytes())
	}
	return err
}
