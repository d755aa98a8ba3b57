package metrics

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"go.opentelemetry.io/otel/metric"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

var (
	windows     = []time.Duration{10 * time.Minute, time.Hour, 24 * time.Hour}
	windowNames = []string{"10m", "1h", "24h"}
)

// measure is one of those of [query.Recent].
type measure struct {
	gauge metric.Float64Observable
	label string
	// values each get a series in every environment, since a missing one would leave a rate without a result.
	values []string
}

type fleet struct {
	db                              clickhouse.Conn
	measures                        map[string]measure
	up, nodes, withFinding, lastRun metric.Float64Observable
	dropped, unsent                 metric.Float64Observable
	progress                        progress
	// timedOutAt lets the scrapes that were queued behind a timeout fail at once.
	timedOutAt atomic.Int64
}

// ObserveFleet reads the fleet's figures from the store whenever the metrics are read. They
// are gauges over windows because a counter would count a redelivery, and an import, as new runs.
func (m *Metrics) ObserveFleet(db clickhouse.Conn) error {
	g := gauges{meter: m}
	f := &fleet{
		db: db,
		measures: map[string]measure{
			"status": {
				g.add("runtrail.runs", "{run}", "Runs that ended in the window, by Puppet's status."),
				"status",
				[]string{run.Failed, run.Changed, run.Unchanged},
			},
			"impact":   {g.add("runtrail.fallback.runs", "{run}", "Runs in the window that fell back, each once, by impact."), "impact", diagnose.Impacts},
			"fallback": {g.add("runtrail.fallbacks", "{fallback}", "Fallbacks in the window, by kind. A run can have several."), "kind", diagnose.Fallbacks},
			"churn":    {g.add("runtrail.churn", "s", "Time that the runs in the window lost to plugin churn."), "", []string{""}},
		},
		up:          g.add("runtrail.store.up", "", "1 if the fleet's figures could be read from ClickHouse. With 0 they are left out."),
		nodes:       g.add("runtrail.nodes", "{node}", "Nodes by health."),
		withFinding: g.add("runtrail.nodes.with_finding", "{node}", "Nodes with an active finding that is not accepted, by kind."),
		lastRun:     g.add("runtrail.last_run.timestamp", "s", "When the fleet's last run began."),
		dropped:     g.add("runtrail.shippers.dropped.runs", "{run}", "Runs lost to a full spool, by the shippers that have had trouble in the last week."),
		unsent:      g.add("runtrail.shippers.unsent.files", "{file}", "Files that shippers have set aside or cannot read."),
	}
	f.progress = newProgress(&g)
	return g.readBy(f.read)
}

func (f *fleet) read(ctx context.Context, set setter) {
	if time.Since(time.Unix(f.timedOutAt.Load(), 0)) < storeTimeout {
		set(f.up, 0)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var (
		recent      []query.Recent
		health      []query.HealthGroup
		undelivered query.Undelivered
		setProgress func(setter, names)
		reads       errgroup.Group
	)
	reads.Go(func() (err error) {
		setProgress, err = f.progress.read(ctx, f.db)
		return err
	})
	reads.Go(func() (err error) {
		recent, err = query.RecentRuns(time.Now(), windows).All(ctx, f.db)
		return err
	})
	reads.Go(func() (err error) {
		health, err = query.FleetHealth().All(ctx, f.db)
		return err
	})
	reads.Go(func() (err error) {
		undelivered, err = query.AllUndelivered().One(ctx, f.db)
		return err
	})
	if reads.Wait() != nil {
		if ctx.Err() != nil {
			f.timedOutAt.Store(time.Now().Unix())
		}
		set(f.up, 0)
		return
	}
	set(f.up, 1)
	set(f.dropped, float64(undelivered.DroppedRuns))
	set(f.unsent, float64(undelivered.UnsentFiles))
	runsIn := map[string]float64{}
	for _, row := range recent {
		if row.Measure == "status" {
			runsIn[row.Environment] += row.Amounts[len(windows)-1]
		}
	}
	environments := weightiest(runsIn)
	for i, row := range recent {
		recent[i].Environment = environments.label(row.Environment)
	}
	f.setRuns(set, recent)
	f.setNodes(set, health)
	setProgress(set, environments)
}

func (f *fleet) setRuns(set setter, recent []query.Recent) {
	var zeros []query.Recent
	seen := map[string]bool{}
	for _, row := range recent {
		if seen[row.Environment] {
			continue
		}
		seen[row.Environment] = true
		for name, m := range f.measures {
			for _, value := range m.values {
				zeros = append(zeros, query.Recent{Environment: row.Environment, Measure: name, Of: value, Amounts: make([]float64, len(windows))})
			}
		}
	}
	for _, row := range append(zeros, recent...) {
		m, labels := f.measures[row.Measure], []string{"environment", row.Environment}
		if m.label != "" {
			labels = append(labels, m.label, row.Of)
		}
		if row.Measure != "status" {
			labels = append(labels, "accepted", strconv.FormatBool(row.Accepted))
		}
		for i, amount := range row.Amounts {
			set(m.gauge, amount, append(labels, "window", windowNames[i])...)
		}
	}
}

func (f *fleet) setNodes(set setter, groups []query.HealthGroup) {
	byHealth, byKind := map[string]uint64{}, map[string]uint64{}
	var lastRun int64
	for _, group := range groups {
		if lastRun = max(lastRun, group.LastRunAt.Unix()); group.Kind == "" {
			byHealth[group.Health] = group.Nodes
		} else {
			byKind[group.Kind] += group.Nodes
		}
	}
	for _, health := range query.Healths {
		set(f.nodes, float64(byHealth[health]), "health", health)
	}
	for _, kind := range explain.Kinds {
		set(f.withFinding, float64(byKind[kind]), "kind", kind)
	}
	if lastRun > 0 {
		set(f.lastRun, float64(lastRun))
	}
}
