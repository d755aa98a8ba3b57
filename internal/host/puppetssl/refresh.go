package puppetssl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/pace"
)

const (
	// lookInterval is for the CA's file, and askInterval for its server.
	lookInterval = 2 * time.Second
	askInterval  = 30 * time.Second
)

// Refresh takes up the CA's current list, and returns where it came from. It writes nothing.
func (f *Follower) Refresh(ctx context.Context) (origin string, err error) {
	if f.named {
		return f.found.crl, nil
	}
	from := f.sources()
	origin, denied := f.readCAFile(from.files)
	switch {
	case origin != "" && (len(from.servers) == 0 || f.namesThisHost(from.servers)):
	case len(from.servers) > 0:
		asked, failure := f.askCA(ctx, from.servers)
		if origin = cmp.Or(asked, origin); origin == "" {
			err = failure
		}
	case denied != nil:
		err = noSource(fmt.Sprintf("%s, or let this user %v", from.whyNoServer, denied))
	default:
		err = noSource(from.whyNoServer)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure = err; err == nil {
		f.confirmedAt = time.Now()
	}
	return origin, err
}

// KeepCurrent refreshes the lists until ctx ends, keeps them for the next start, and logs each change of their state.
func (f *Follower) KeepCurrent(ctx context.Context) {
	var (
		refreshedAt time.Time
		logged      string
		kept        *Identity
	)
	for running := true; running; running = pace.Sleep(ctx, lookInterval) {
		isDue := time.Since(refreshedAt) >= askInterval
		if isDue {
			refreshedAt = time.Now()
			if origin, err := f.Refresh(ctx); ctx.Err() == nil {
				logged = f.logState(logged, origin, err)
			}
		}
		if f.named {
			continue
		}
		_, _ = f.readCAFile(f.sources().files) // Refresh says what is wrong.
		if current := f.Current(); current != kept || isDue {
			if err := f.keep(current.lists); err != nil {
				f.log.Error("cannot keep the revocation list for the next start", "error", err)
			}
			kept = current
		}
	}
}

// logState logs the state only when it changes. It leaves the error out of the comparison, since its text can vary.
func (f *Follower) logState(before, origin string, failure error) (state string) {
	level, state, details := slog.LevelInfo, "following the revocation list at "+origin, []any(nil)
	if stale := f.Stale(); stale != nil {
		level, state, details = slog.LevelError, "the revocation list is stale", []any{"error", stale}
	} else if failure != nil {
		level, state, details = slog.LevelWarn, "cannot refresh the revocation list; going by the last", []any{"error", failure}
	}
	if state != before {
		f.log.Log(context.Background(), level, state, details...)
	}
	return state
}

func (f *Follower) keep(newest lists) error {
	content := newest.encode()
	if before, _ := os.ReadFile(f.keptFile); !bytes.Equal(before, content) {
		if err := durable.Write(f.keptFile, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	f.mu.Lock()
	confirmedAt := f.confirmedAt
	f.mu.Unlock()
	return os.Chtimes(f.keptFile, time.Time{}, confirmedAt)
}
