package ingest

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rows"
	"github.com/runtrail/runtrail/internal/telemetry"
)

const (
	// refusalsPerDay bounds the rows that anyone can cause, without credentials too. Further refusals share a row for each status.
	refusalsPerDay = 200
	refusalsRest   = time.Second
)

// Refusals keeps a record of the reports that were refused, since Puppet Server does not send one again.
// It holds them in memory while ClickHouse is down.
type Refusals struct {
	noted chan struct{}
	mu    sync.Mutex
	today map[refusalKey]*countedRefusal
}

type refusalKey struct {
	sender, reason string
	status         int
}

type countedRefusal struct {
	rows.Refusal
	stored uint64
}

// NewRefusals returns a record that stores nothing until it is run.
func NewRefusals() *Refusals {
	return &Refusals{noted: make(chan struct{}, 1), today: map[refusalKey]*countedRefusal{}}
}

// Note takes a reason that is already redacted.
func (r *Refusals) Note(request *http.Request, status int, reason string) {
	sender, _, _ := net.SplitHostPort(request.RemoteAddr)
	key, now := refusalKey{sender, fmt.Sprintf("%.300s", human.OneLine(reason)), status}, time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.today, func(_ refusalKey, c *countedRefusal) bool {
		return c.stored == c.Reports && now.Sub(c.FirstAt) > 24*time.Hour
	})
	if r.today[key] == nil && len(r.today) >= refusalsPerDay {
		key = refusalKey{"various", "too many different reasons to list: the server's log has each", status}
	}
	if r.today[key] == nil {
		r.today[key] = &countedRefusal{Refusal: rows.Refusal{FirstAt: now, Sender: key.sender, Status: uint16(status), Reason: key.reason}}
	}
	r.today[key].LastAt = now
	r.today[key].Reports++
	pace.Wake(r.noted)
}

// Run stores them until ctx ends, and once more then.
func (r *Refusals) Run(ctx context.Context, db clickhouse.Conn, log *slog.Logger) {
	for complaints := (telemetry.Complainer{}); ctx.Err() == nil; pace.Sleep(ctx, refusalsRest) {
		select {
		case <-ctx.Done():
		case <-r.noted:
		}
		complaints.About(log, "cannot store which reports were refused; trying again", r.store(ctx, db))
	}
	_ = r.store(ctx, db) // The log has each refusal too.
}

func (r *Refusals) store(ctx context.Context, db clickhouse.Conn) error {
	var changed []*rows.Refusal
	counts := map[*countedRefusal]uint64{}
	r.mu.Lock()
	for _, c := range r.today {
		if c.stored < c.Reports {
			changed, counts[c] = append(changed, new(c.Refusal)), c.Reports
		}
	}
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reconnectWait)
	defer cancel()
	if err := store.Insert(ctx, db, "stored_refusals", changed); err != nil {
		pace.Wake(r.noted)
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for c, reports := range counts {
		c.stored = reports
	}
	return nil
}
