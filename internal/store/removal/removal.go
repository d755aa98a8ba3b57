// Package removal erases nodes and scrubs secrets, from every place that holds them. Each
// step can be repeated, so one that was cut short is finished by asking for it again.
package removal

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/judge"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
)

// Remover knows the places.
type Remover struct {
	DB      clickhouse.Conn
	Servers store.Servers
	Queue   *queue.Queue
	Judge   *judge.Judge
	Alerts  *alert.Engine
	Rules   redact.Rules
}

// job is an erase or a scrub.
type job struct {
	setAside ingest.Sifting
	// inStore counts what it touches there, and with write takes it out of the views. It returns what that means for the alerts.
	inStore func(ctx context.Context, found *api.Removal, write bool) (alert.Removal, error)
}

func (r *Remover) do(ctx context.Context, j job, write bool) (found api.Removal, err error) {
	if !write {
		return r.everywhere(ctx, j, false)
	}
	err = r.Queue.WhileRewriting(ctx, func(ctx context.Context) (err error) {
		if err = ingest.AwaitStored(ctx, r.Queue); err == nil {
			found, err = r.everywhere(ctx, j, true)
		}
		return err
	})
	return found, err
}

func (r *Remover) everywhere(ctx context.Context, j job, write bool) (found api.Removal, err error) {
	if err := r.checkGrants(ctx); err != nil {
		return found, err
	}
	found = api.Removal{Nodes: []string{}, Erased: []string{}, Examples: []string{}}
	if found.SetAside, err = (ingest.SetAside{Queue: r.Queue}).Sift(ctx, j.setAside, write); err != nil {
		return found, err
	}
	ofAlerts, err := j.inStore(ctx, &found, write)
	if found.Alerts = r.Alerts.Affected(ofAlerts); err != nil || !write {
		return found, err
	}
	if err := r.Alerts.Remove(ctx, ofAlerts); err != nil {
		return found, err
	}
	err = r.clearDisk(ctx)
	found.Done = err == nil
	return found, err
}
