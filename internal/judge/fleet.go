package judge

import (
	"context"
	"maps"
	"time"

	"github.com/runtrail/runtrail/migrations/views"
)

const (
	// fleetInterval is what a finding about the fleet waits, at most.
	fleetInterval = 40 * time.Second
	// fleetReach is how far back the findings follow a change that has no time of its own, such as one of labels.
	fleetReach = 8 * day
)

// runsAtOnce bounds the memory and the time of one pass over the fleet. A test lowers it.
var runsAtOnce uint64 = 2_000_000

// fleetWork is what is left to do for the kinds that hold a node against the whole fleet.
type fleetWork struct {
	// earliest is that of the runs that have arrived since the last turn, or the end of time.
	earliest time.Time
	// since has, by kind, from when on its verdicts are in doubt.
	since map[string]time.Time
	// facts has, by kind, the time of each of its fleet facts by the fact's hash.
	facts    map[string]map[uint64]time.Time
	lastTurn time.Time
}

func newFleetWork() fleetWork {
	return fleetWork{earliest: endOfTime, since: map[string]time.Time{}, facts: map[string]map[uint64]time.Time{}}
}

func (f *fleetWork) add(started time.Time) { f.earliest = earlier(f.earliest, started) }
func (f *fleetWork) isDone() bool          { return len(f.since) == 0 && !f.earliest.Before(endOfTime) }
func (f *fleetWork) isDue() bool           { return len(f.since) > 0 || time.Since(f.lastTurn) >= fleetInterval }

func (f *fleetWork) doubt(kind string, since time.Time) {
	if known, ok := f.since[kind]; !ok || since.Before(known) {
		f.since[kind] = later(since, startOfTime)
	}
}

func (w *work) judgeFleet(ctx context.Context) error {
	if !w.fleet.isDone() {
		if err := w.db.addMoved(ctx, w.unsummed); err != nil {
			return err
		}
	}
	if err := w.findDoubts(ctx); err != nil {
		return err
	}
	for _, d := range views.Detections() {
		if err := w.judgeKind(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// judgeKind takes a long history a stretch at a time, and leaves the rest to the next pass.
// It does not stop among the days that the next new run puts in doubt again, or it would never get past them.
func (w *work) judgeKind(ctx context.Context, d views.Detection) error {
	since, inDoubt := w.fleet.since[d.Kind]
	if !inDoubt {
		return nil
	}
	for since.Before(endOfTime) {
		until, err := w.db.endOfStretch(ctx, since)
		if err != nil {
			return err
		}
		err = w.db.compare(ctx, comparison{Kinds: []views.Detection{d}}, since, until, func(certname string, started, received time.Time) {
			w.recent.add(certname, change{endOfTime, endOfTime})
			w.unsummed.addRun(started, received)
		})
		if err != nil {
			return err
		}
		since, w.fleet.since[d.Kind] = until, until
		if !since.After(reachBack(time.Now(), d.Reach)) {
			return nil
		}
	}
	delete(w.fleet.since, d.Kind)
	return nil
}

// findDoubts works out from when on each kind's verdicts can have changed.
func (w *work) findDoubts(ctx context.Context) error {
	f := &w.fleet
	if f.lastTurn = time.Now(); !f.earliest.Before(endOfTime) {
		return nil
	}
	for _, d := range views.Detections() {
		if d.OfFleet {
			f.doubt(d.Kind, reachBack(f.earliest, d.Reach))
		}
		if d.FleetFacts != "" {
			if err := w.compareFacts(ctx, d); err != nil {
				return err
			}
		}
	}
	f.earliest = endOfTime
	return nil
}

func (w *work) compareFacts(ctx context.Context, d views.Detection) error {
	var (
		hashes []uint64
		times  []time.Time
	)
	if err := w.db.QueryRow(ctx, "SELECT groupArray(cityHash64(*)), groupArray(time) FROM ("+d.FleetFacts+")").Scan(&hashes, &times); err != nil {
		return err
	}
	before, known := w.fleet.facts[d.Kind]
	if !known {
		w.fleet.doubt(d.Kind, w.fleet.earliest.Add(-fleetReach))
	}
	now, gone := map[uint64]time.Time{}, maps.Clone(before)
	for i, hash := range hashes {
		if _, old := before[hash]; known && !old {
			w.fleet.doubt(d.Kind, times[i])
		}
		now[hash] = times[i]
		delete(gone, hash)
	}
	for _, t := range gone {
		w.fleet.doubt(d.Kind, t)
	}
	w.fleet.facts[d.Kind] = now
	return nil
}

// endOfStretch returns the start of the first day that is over runsAtOnce runs after since, or the end of time.
func (db database) endOfStretch(ctx context.Context, since time.Time) (until time.Time, err error) {
	err = db.QueryRow(ctx, `
		SELECT ifNull(minOrNullIf(date, runs_before >= ?), toDateTime(?, 'UTC')) FROM (
			SELECT toStartOfDay(time) AS date, sum(sum(runs)) OVER (ORDER BY date) - sum(runs) AS runs_before
			FROM stored_half_hours FINAL WHERE time >= ? GROUP BY date)`,
		runsAtOnce, endOfTime.Unix(), since.Unix()).Scan(&until)
	return until, err
}

// reachBack counts whole days back from the start of t's day.
func reachBack(t time.Time, reach time.Duration) time.Time {
	if reach > 0 {
		t = t.Truncate(day).Add(-reach)
	}
	return later(t, startOfTime)
}
