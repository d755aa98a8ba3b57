package e2e_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/fleetsim"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/testenv"
)

// This file has the ways in which a [randomFleet] reaches a server.

// delivery is what a server gets between two passes of its judge.
type delivery struct {
	posted   []*run.Run
	imported []queue.Record
}

func (d delivery) send(ctx context.Context, to *api.Client) error {
	posts, posting := errgroup.WithContext(ctx)
	posts.SetLimit(8)
	for _, r := range d.posted {
		posts.Go(func() error {
			report, err := fleetsim.YAML(r)
			if err == nil {
				_, err = to.Report(posting, report)
			}
			return err
		})
	}
	if err := posts.Wait(); err != nil {
		return err
	}
	for records := range slices.Chunk(d.imported, api.MaxImportRecords) {
		batch, err := queue.Encode(records...)
		if err != nil {
			return err
		}
		if _, err := to.Import(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// sendTo gives it to all of them at once.
func (d delivery) sendTo(t *testing.T, servers ...*buildServer) {
	t.Helper()
	var sending errgroup.Group
	for _, s := range servers {
		sending.Go(func() error { return d.send(t.Context(), s.Client) })
	}
	must(t, sending.Wait())
}

func (f *randomFleet) addByAnyRoute(d *delivery, r *run.Run) {
	if f.random.IntN(3) == 0 {
		d.posted = append(d.posted, r)
	} else {
		d.imported = append(d.imported, queue.Record{Run: r})
	}
}

func labelRecords(labels []*run.Labels) (records []queue.Record) {
	for _, one := range labels {
		records = append(records, queue.Record{Labels: one})
	}
	return records
}

// inOrder has the labels first, and then each run once.
func (f *randomFleet) inOrder(count int) []delivery {
	deliveries := make([]delivery, count)
	deliveries[0].imported = labelRecords(f.labels)
	for i, r := range f.runs {
		f.addByAnyRoute(&deliveries[i*count/len(f.runs)], r)
	}
	return deliveries
}

// inDisorder has runs early, late, twice and as poorer copies, and one node's runs backwards.
// It ends with a few single runs: among many late ones, a judge that looks too short a way around each is covered by the others.
func (f *randomFleet) inDisorder(count int) []delivery {
	deliveries, stragglers := make([]delivery, count), make([]delivery, count/2)
	anyTime := func() *delivery { return &deliveries[f.random.IntN(count)] }
	backwards := f.labels[f.random.IntN(len(troubles))].Certname
	for i, r := range f.runs {
		if len(stragglers) > 0 && f.random.IntN(40) == 0 {
			f.addByAnyRoute(&stragglers[i*len(stragglers)/len(f.runs)], r)
			continue
		}
		due := i * count / len(f.runs)
		if r.Certname == backwards {
			due = count - 1 - due
		}
		switch f.random.IntN(10) {
		case 0, 1:
			f.addByAnyRoute(anyTime(), r)
			continue
		case 2:
			f.addByAnyRoute(anyTime(), r)
		case 3:
			f.addByAnyRoute(anyTime(), poorerCopy(r))
		}
		f.addByAnyRoute(&deliveries[due], r)
	}
	for _, labels := range f.labels {
		older := &run.Labels{Certname: labels.Certname, CollectedAt: labels.CollectedAt.Add(-time.Hour), Values: maps.Clone(labels.Values)}
		older.Values["role"] = "unassigned"
		for _, record := range labelRecords([]*run.Labels{older, labels}) {
			to := anyTime()
			if f.end.Sub(f.start) > 7*24*time.Hour { // Verdicts over 8 days old need not follow a change of labels.
				to = &deliveries[0]
			}
			to.imported = append(to.imported, record)
		}
	}
	return slices.Concat(deliveries, stragglers)
}

// poorerCopy lacks the log and the events, and so most of the run's findings.
func poorerCopy(r *run.Run) *run.Run {
	poorer := *r
	poorer.Logs, poorer.ResourceEvents, poorer.Slowest = nil, nil, nil
	return &poorer
}

// live is what makes sense only as it arrives: heartbeats, a shipper's troubles, and the run of a node whose clock is behind.
func (f *randomFleet) live(t *testing.T) delivery {
	now, conditions := time.Now().UTC(), testenv.Denied
	conditions.Commit, conditions.Resources = f.deploys[len(f.deploys)-1].commit, 120
	behind := now.Add(-2 * time.Hour)
	return delivery{
		posted: []*run.Run{asReported(t, f.agents["behind01"].Run(behind, conditions))},
		imported: []queue.Record{
			{Heartbeat: &run.Heartbeat{Certname: inFleet("behind01"), SentAt: behind, EverySeconds: 3600}},
			{Heartbeat: &run.Heartbeat{Certname: inFleet("disabled01"), SentAt: now, EverySeconds: 3600, Disabled: true, DisabledReason: "by hand"}},
			{Heartbeat: &run.Heartbeat{Certname: inFleet("down01"), SentAt: now, EverySeconds: 1}},
			{Heartbeat: &run.Heartbeat{Certname: inFleet("denied01"), SentAt: now, EverySeconds: 3600}},
			{Shipper: &run.Shipper{Certname: inFleet("denied01"), SentAt: now, Spool: "spool", Dropped: 2, LastDroppedAt: f.end}},
		},
	}
}
