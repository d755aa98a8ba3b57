package web

import (
	"context"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/query"
)

const (
	// recentHeartbeat is three of the shipper's default intervals.
	recentHeartbeat = 15 * time.Minute
	queueTimeout    = 4 * time.Second
)

// freshness says whether the page can be believed.
type freshness struct {
	// State is live, empty, queue_down, backlog, catching_up, archive, agents_idle or stalled.
	State           string     `json:"state"`
	Message         string     `json:"message"`
	LastRunAt       *time.Time `json:"last_run_at"`
	LastHeartbeatAt *time.Time `json:"last_heartbeat_at"`
	// RunsDue is how many the nodes' usual intervals would have brought since the last.
	RunsDue  uint64 `json:"runs_due"`
	Queued   uint64 `json:"queued_messages"`
	SetAside uint64 `json:"set_aside_messages"`
}

// fleetNow is what a page must know to say whether all is well.
type fleetNow struct {
	health result[query.HealthGroup]
	lull   query.Lull
}

func (f *fleetNow) load(r reads) {
	load(r, &f.health, query.FleetHealth())
	r.Go(func() (err error) { f.lull, err = shared(r, "overdue", query.Overdue); return err })
}

func (s *site) freshness(ctx context.Context, fleet fleetNow) freshness {
	f := sumUp(fleet.health.Rows)
	soon, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	backlog, err := s.Backlog(soon)
	f.Queued, f.SetAside = backlog.Messages, backlog.SetAside

	switch {
	case err != nil:
		f.State, f.Message = "queue_down", fmt.Sprintf("The queue does not answer (%v), so no new run can arrive.", err)
	case s.NoIngest:
		f.State, f.Message = "backlog", "New runs wait in the queue, because the server was started with --no-ingest."
	case backlog.Stuck():
		f.State, f.Message = "backlog", fmt.Sprintf("Runs arrive, but are not stored yet: %s in the queue, the oldest for %s. The server's log says if something is wrong.",
			human.Count(f.Queued, "message"), human.Seconds(backlog.Age.Seconds()))
	case s.Notices().JudgeFailing:
		f.State, f.Message = "catching_up", "Runs are stored, but working out the nodes' health and findings from them fails. The server's log says why."
	case f.LastRunAt != nil && time.Since(*f.LastRunAt) < query.ShortPause:
		f.State, f.Message = "live", "Runs are arriving."
	case s.hasUnjudgedRuns(ctx):
		f.State, f.Message = "catching_up", "New runs are stored, and the nodes' health does not take them in yet."
	case f.LastRunAt == nil:
		f.State, f.Message = "empty", "No node has reported yet."
	case fleet.lull.For == 0:
		f.State, f.Message = "live", "The fleet is quiet, but for no longer than usual, and the queue is not held up."
	case fleet.lull.Archive:
		f.State, f.Message = "archive", fmt.Sprintf("All of this server's runs were imported, and the last began %s. No alert waits for more until one is sent to it.", ago(*f.LastRunAt))
	case f.LastHeartbeatAt != nil && time.Since(*f.LastHeartbeatAt) < recentHeartbeat:
		f.State, f.Message = "agents_idle", f.gap()+" Heartbeats do arrive, so the way to Runtrail is open: look at the agents."
	default:
		f.State, f.Message = "stalled", f.gap()+" Likely the way to Runtrail is broken: check the shippers, the report processor or the import."
	}
	return f
}

func (s *site) hasUnjudgedRuns(ctx context.Context) bool {
	unjudged, err := query.Unjudged().One(ctx, s.DB)
	return err != nil || unjudged.Count > 0
}

// Sound reports whether the data is as new as it should be.
func (f freshness) Sound() bool { return f.State == "live" || f.State == "empty" }

func (f freshness) gap() string {
	if f.RunsDue == 0 {
		return fmt.Sprintf("The last run began %s.", ago(*f.LastRunAt))
	}
	return fmt.Sprintf("The last run began %s, and about %s more should have come since.", ago(*f.LastRunAt), human.Number(f.RunsDue))
}

func sumUp(groups []query.HealthGroup) (f freshness) {
	later := func(a, b *time.Time) *time.Time {
		if a == nil || b != nil && b.After(*a) {
			return b
		}
		return a
	}
	perHour := 0.0
	for _, group := range groups {
		f.LastRunAt, f.LastHeartbeatAt = later(f.LastRunAt, &group.LastRunAt), later(f.LastHeartbeatAt, group.LastHeartbeatAt)
		if group.Kind == "" && group.Health != "retired" {
			perHour += group.RunsPerHour
		}
	}
	if f.LastRunAt != nil {
		f.RunsDue = uint64(max(0, time.Since(*f.LastRunAt).Hours()*perHour))
	}
	return f
}
