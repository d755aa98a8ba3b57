package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/runtrail/runtrail/migrations/views"
)

const (
	// The backlog is judged a part at a time, sized to take about partTime, so that new runs need not wait for all of it.
	partTime                = 3 * time.Second
	fewestNodes, mostAtOnce = 20, 1000
)

// firstPart is lowered by a test.
var firstPart = 200

// change says from when on something about a node is out of date.
type change struct {
	// findings is the earliest run whose verdicts are in doubt, and runs the earliest that is new.
	findings, runs time.Time
}

// changes is by certname.
type changes map[string]change

func (c changes) add(certname string, more change) {
	if known, ok := c[certname]; ok {
		more = change{earlier(known.findings, more.findings), earlier(known.runs, more.runs)}
	}
	c[certname] = more
}

// work is all that the judge has yet to do. Nothing leaves it before it is stored, so a pass that fails loses nothing.
type work struct {
	db       database
	arrivals arrivals
	// recent has the nodes that changed within the last day, and backlog those that changed before.
	recent, backlog changes
	// partSize is that of the backlog's next part, which begins after the node partEnd.
	partSize int
	partEnd  string
	// unsummed is summed up by the next pass, and afterBacklog once the backlog is done.
	unsummed, afterBacklog halfHours
	// resumSince is from when on all the sums are in doubt, or the end of time.
	resumSince time.Time
	fleet      fleetWork
	// doublesSince is the earliest run that has arrived since the last search for doubles, or the end of time.
	// expectsDoubles means that the last found nodes that report under two names, as they will on every run.
	doublesSince   time.Time
	expectsDoubles bool
}

func newWork(db database) *work {
	return &work{
		db: db, recent: changes{}, backlog: changes{}, partSize: firstPart,
		unsummed: halfHours{}, afterBacklog: halfHours{}, resumSince: endOfTime, doublesSince: endOfTime, fleet: newFleetWork(),
	}
}

func (w *work) add(certname string, c change) {
	if time.Since(c.findings) < day {
		w.recent.add(certname, c)
	} else {
		w.backlog.add(certname, c)
	}
}

func (w *work) isDone() bool {
	return len(w.recent)+len(w.backlog)+len(w.unsummed)+len(w.afterBacklog) == 0 && w.fleet.isDone()
}

// isKeepingUp reports whether only new runs are left to judge.
func (w *work) isKeepingUp() bool { return len(w.backlog)+len(w.fleet.since) == 0 }

// pass does not wait for the fleet's turn if it is urgent.
func (w *work) pass(ctx context.Context, urgent bool) error {
	if err := w.findArrivals(ctx); err != nil {
		return fmt.Errorf("find the runs that are not judged yet: %w", err)
	}
	if w.resumSince.Before(endOfTime) {
		since := later(w.resumSince, time.Unix(0, 0)).Truncate(views.SumStep).Unix()
		if err := w.db.addHalfHours(ctx, w.afterBacklog, "SELECT groupUniqArray(time) FROM stored_half_hours WHERE time >= ?", since); err != nil {
			return err
		}
		w.resumSince = endOfTime
	}
	if urgent || w.expectsDoubles || w.fleet.isDue() {
		if err := w.removeDoubles(ctx); err != nil {
			return fmt.Errorf("remove the runs that are stored twice: %w", err)
		}
	}
	if err := w.judgeRecent(ctx); err != nil {
		return err
	}
	if err := w.judgeBacklog(ctx); err != nil {
		return err
	}
	if err := w.db.sumUp(ctx, w.unsummed); err != nil {
		return err
	}
	if !w.fleet.isDue() && (!urgent || len(w.backlog) > 0) {
		return nil
	}
	if err := w.judgeFleet(ctx); err != nil {
		return fmt.Errorf("judge the fleet: %w", err)
	}
	// The findings about the fleet have changed their nodes and their half hours.
	if err := w.judgeRecent(ctx); err != nil {
		return err
	}
	if err := w.db.sumUp(ctx, w.unsummed); err != nil || !w.isDone() {
		return err
	}
	return w.db.writeMark(ctx, mark{w.arrivals.storedSince, rulesDigest()})
}

func (w *work) judgeRecent(ctx context.Context) error {
	for certnames := range slices.Chunk(slices.Sorted(maps.Keys(w.recent)), mostAtOnce) {
		if err := w.judgeNodes(ctx, w.recent, certnames, w.unsummed); err != nil {
			return err
		}
	}
	return nil
}

// judgeBacklog takes the nodes in the store's own order, so that each part reads other rows. It goes round,
// because a new diagnosis of the history puts the same nodes back for each day.
func (w *work) judgeBacklog(ctx context.Context) error {
	if certnames, began := slices.Sorted(maps.Keys(w.backlog)), time.Now(); len(certnames) > 0 {
		next := max(0, slices.IndexFunc(certnames, func(certname string) bool { return certname > w.partEnd }))
		certnames = certnames[next:min(next+w.partSize, len(certnames))]
		w.partEnd = certnames[len(certnames)-1]
		err := w.judgeNodes(ctx, w.backlog, certnames, w.afterBacklog)
		if took := time.Since(began); took > partTime || err != nil {
			w.partSize = max(len(certnames)*2/3, min(fewestNodes, w.partSize))
		} else if len(certnames) == w.partSize {
			w.partSize = min(w.partSize*3/2, mostAtOnce)
		}
		if err != nil {
			return err
		}
	}
	if len(w.backlog) == 0 {
		maps.Copy(w.unsummed, w.afterBacklog)
		clear(w.afterBacklog)
	}
	return nil
}

// judgeNodes takes the nodes out of from, and adds to unsummed the half hours whose findings it changes.
func (w *work) judgeNodes(ctx context.Context, from changes, certnames []string, unsummed halfHours) error {
	since := endOfTime
	for _, certname := range certnames {
		since = earlier(since, from[certname].findings)
	}
	if err := w.db.judgeFindings(ctx, certnames, since, func(_ string, started, received time.Time) { unsummed.addRun(started, received) }); err != nil {
		return fmt.Errorf("work out the findings: %w", err)
	}
	relabelled, err := w.db.sumUpNodes(ctx, certnames, from)
	if err != nil {
		return fmt.Errorf("work out the nodes' state: %w", err)
	}
	if relabelled {
		w.fleet.add(time.Now().Add(-fleetReach))
	}
	for _, certname := range certnames {
		delete(from, certname)
	}
	return nil
}
