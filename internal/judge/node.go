package judge

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// This file decides what a node's runs add up to: its last run, its clock, its usual interval and when it turns silent.
// docs/nodes.md gives the rules in words. What also depends on the present or on the site's policy is in the nodes view.

// intervalRuns is how many of a node's last runs its usual interval is taken from.
const intervalRuns = 25

// nodeRun is a row of the node_runs view.
type nodeRun struct {
	Certname      string    `ch:"certname"`
	Second        time.Time `ch:"started_second"`
	Transaction   uint32    `ch:"transaction_hash"`
	StartedAt     time.Time `ch:"started_at"`
	ReceivedAt    time.Time `ch:"received_at"`
	Seconds       float64   `ch:"seconds"`
	Status        string    `ch:"status"`
	Cause         string    `ch:"cause"`
	Environment   string    `ch:"environment"`
	PuppetVersion string    `ch:"puppet_version"`
	Compiler      string    `ch:"compiler"`
	CodeCommit    string    `ch:"code_commit"`
	CatalogSource string    `ch:"catalog_source"`
	ClockAhead    bool      `ch:"clock_ahead"`
	Counts        bool      `ch:"counts"`
	Fresh         bool      `ch:"fresh"`
	ClearsBefore  time.Time `ch:"clears_before"`
	Noop          bool      `ch:"noop"`
	Pending       uint32    `ch:"resources_pending"`
	Untried       bool      `ch:"untried"`
	Imported      bool      `ch:"imported"`

	// at is its start, corrected for a wrong clock.
	at time.Time
}

// took is bounded, because a clock that jumps during a run gives it any length.
func (r *nodeRun) took() time.Duration {
	return time.Duration(min(max(r.Seconds, 0), math.MaxInt32) * float64(time.Second))
}

// ended is by the node's own clock.
func (r *nodeRun) ended() time.Time { return r.Second.Add(r.took().Truncate(time.Second)) }

// lead is how long after its arrival the run says that it ended.
func (r *nodeRun) lead() time.Duration { return r.ended().Sub(r.ReceivedAt) }

// prompt tells a run that had just ended when it arrived.
func (r *nodeRun) prompt() bool { return r.lead() > -time.Hour }

// heartbeat is the zero value for a node without one.
type heartbeat struct{ sentAt, receivedAt time.Time }

// clockSkew takes the runs that arrived last, the latest first, and returns zero for a clock that seems right.
// A clock that is ahead shows in one run. One that is behind looks like a late delivery,
// unless a heartbeat tells, or two runs that arrive apart are late by the same amount.
func clockSkew(arrived []*nodeRun, beat heartbeat) time.Duration {
	last := arrived[0]
	switch ofBeat := beat.sentAt.Sub(beat.receivedAt); {
	case last.lead() > run.ClockTolerance:
		return last.lead()
	case last.ReceivedAt.Sub(beat.receivedAt) <= time.Hour:
		if ofBeat.Abs() > run.ClockTolerance {
			return ofBeat
		}
	case len(arrived) > 1 && last.lead() < -3*run.ClockTolerance &&
		(last.lead()-arrived[1].lead()).Abs() <= time.Minute && last.ReceivedAt.Sub(arrived[1].ReceivedAt) >= 3*time.Minute:
		return last.lead()
	}
	return 0
}

// inOrder returns the runs that count, the node's last first. It dates by their arrival those that a wrong clock has dated.
func inOrder(runs []*nodeRun, skew time.Duration) []*nodeRun {
	var lastCredible time.Time
	for _, r := range runs {
		if r.at = r.StartedAt; r.ClockAhead || skew != 0 && (r.Second.Add(r.took()).Sub(r.ReceivedAt)-skew).Abs() < run.ClockTolerance {
			r.at = later(r.ReceivedAt.Add(-r.took()).Truncate(time.Millisecond), time.Unix(0, 0))
		}
		if !r.ClockAhead {
			lastCredible = later(lastCredible, r.ReceivedAt)
		}
	}
	// A run from the future gives way to the first credible one that arrives.
	rank := func(r *nodeRun) int {
		if r.ClockAhead && !r.ReceivedAt.After(lastCredible) {
			return 1
		}
		return 0
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *nodeRun) bool { return !r.Counts })
	slices.SortFunc(runs, func(a, b *nodeRun) int {
		return cmp.Or(rank(a)-rank(b), b.at.Compare(a.at), cmp.Compare(uint16(b.Transaction), uint16(a.Transaction)), b.StartedAt.Compare(a.StartedAt))
	})
	return runs
}

// usualInterval is zero where it is not known. It is the upper quartile, so that a burst of runs by hand sets no standard.
func usualInterval(runs []*nodeRun) time.Duration {
	starts := latest(intervalRuns, runs, func(r *nodeRun) (time.Time, bool) { return r.at.Truncate(time.Second), true })
	var gaps []time.Duration
	for i := 1; i < len(starts); i++ {
		if gap := starts[i-1].Sub(starts[i]); gap > 0 {
			gaps = append(gaps, gap)
		}
	}
	if len(runs) < 3 || len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	usual := gaps[len(gaps)*3/4]
	if len(gaps) > 2 && usual > run.DefaultInterval { // Among few gaps the quartile is the longest, which may be one pause.
		usual = max(min(usual, gaps[len(gaps)-2]), run.DefaultInterval)
	}
	if len(runs) < 10 && usual < 4*time.Minute { // The quick runs of a node that is being built.
		return run.DefaultInterval
	}
	return usual
}

// firstInterval stands in for the usual one of a node with too few runs. A node that has run once may run daily.
func firstInterval(runs []*nodeRun) time.Duration {
	if len(runs) == 1 {
		return day
	}
	return max(runs[0].at.Sub(runs[1].at), run.DefaultInterval)
}

// silentAfter is how long after its last run has ended a node turns silent.
func silentAfter(usual time.Duration) time.Duration {
	return (usual + max(usual*3/2, 5*time.Minute)).Truncate(time.Second)
}

// environmentOf prefers a fresh catalog's, because a run whose fallback failed reports the configured one.
func environmentOf(runs []*nodeRun) string {
	for _, source := range []diagnose.CatalogSource{diagnose.FromServer, diagnose.FromLocal, ""} {
		if r := last(runs, func(r *nodeRun) bool { return r.Environment != "" && (source == "" || r.CatalogSource == source) }); r.Environment != "" {
			return r.Environment
		}
	}
	return ""
}

// lastMove returns when the node came into its environment and from where, if its last runs show that.
func lastMove(runs []*nodeRun, environment string) (at time.Time, from string) {
	for _, r := range runs[:min(intervalRuns, len(runs))] {
		switch {
		case !r.Fresh || r.Environment == "":
		case r.Environment == environment:
			at = r.Second
		case !at.IsZero():
			return at, r.Environment
		}
	}
	return time.Unix(0, 0), ""
}

func failuresInARow(runs []*nodeRun) (failures uint32) {
	for _, r := range runs {
		if r.Status == run.Failed {
			failures++
		} else if !r.Untried {
			break
		}
	}
	return failures
}

// reportsLive tells a node that reports from one in an archive. An import counts if it has twice brought a run that had just ended.
func reportsLive(runs []*nodeRun) bool {
	prompt := latest(len(runs), runs, func(r *nodeRun) (time.Time, bool) { return r.ReceivedAt, r.prompt() })
	return slices.ContainsFunc(runs, func(r *nodeRun) bool { return !r.Imported }) ||
		len(prompt) > 1 && prompt[0].Sub(prompt[len(prompt)-1]) >= 10*time.Minute
}

// sumUpNode takes a node's runs from some day on, in any order. It fills in all of the row that they decide, and returns nil if none counts.
func sumUpNode(all []*nodeRun, beat heartbeat) *nodeRow {
	slices.SortFunc(all, func(a, b *nodeRun) int {
		return cmp.Or(b.ReceivedAt.Compare(a.ReceivedAt), b.ended().Compare(a.ended()))
	})
	skew := clockSkew(all, beat)
	runs := inOrder(all, skew)
	if len(runs) == 0 { // The retention has left only previews.
		return nil
	}
	newest, fresh := runs[0], last(runs, func(r *nodeRun) bool { return r.Fresh })
	n := &nodeRow{
		Certname: newest.Certname, LastRunID: run.ID{Certname: newest.Certname, Second: newest.Second.UTC(), Transaction: newest.Transaction}.String(),
		Status: newest.Status, Cause: newest.Cause, FirstRunAt: newest.at, LastRunAt: newest.at, LastReceivedAt: all[0].ReceivedAt,
		Environment: environmentOf(runs), PuppetVersion: last(runs, func(r *nodeRun) bool { return r.PuppetVersion != "" }).PuppetVersion,
		Compiler: fresh.Compiler, CodeCommit: fresh.CodeCommit, Masterless: fresh.CatalogSource == diagnose.FromLocal,
		Noop: newest.Noop, Pending: newest.Pending, Imported: newest.Imported, Live: reportsLive(runs),
		FailuresInARow: failuresInARow(runs), ClearedBefore: time.Unix(0, 0), SettledBefore: time.Unix(0, 0).UTC(),
	}
	n.MovedAt, n.MovedFrom = lastMove(runs, n.Environment)
	for _, r := range runs {
		n.FirstRunAt = earlier(n.FirstRunAt, r.at)
		n.LastEndedAt = later(n.LastEndedAt, earlier(r.at.Add(r.took()), r.ReceivedAt.Add(run.ClockTolerance)).Truncate(time.Second))
		n.ClearedBefore = later(n.ClearedBefore, r.ClearsBefore)
		if newest.at.Sub(r.at) < day { // A late run is a sign of life, but an old archive is not.
			n.HeardAt = later(n.HeardAt, r.ReceivedAt)
		}
		if r.Fresh && (n.LastFreshCatalogAt == nil || r.at.After(*n.LastFreshCatalogAt)) {
			n.LastFreshCatalogAt = &r.at
		}
	}
	interval := usualInterval(runs)
	if interval > 0 {
		n.UsualIntervalSeconds = new(uint32(interval.Seconds()))
	} else if newest.prompt() { // An old report or two do not show that more will come.
		interval = firstInterval(runs)
	}
	if interval > 0 {
		n.SilentAt = new(earlier(n.LastEndedAt.Add(silentAfter(interval)), endOfTime))
	}
	if skew != 0 {
		n.ClockSkewSeconds, n.ClearedBefore = new(int64(skew.Seconds())), earlier(n.ClearedBefore, earliestUncleared(runs))
	} else {
		n.SettledBefore = settledBefore(runs, all[:min(2, len(all))])
	}
	return n
}

// earliestUncleared is the earliest start among the runs whose findings no later ones have cleared. Findings go by
// the node's own clock, so after that has jumped back, the runs from before the jump would seem to clear those after it.
func earliestUncleared(runs []*nodeRun) time.Time {
	earliest, proofs := endOfTime, 0
	for _, r := range runs {
		if earliest = earlier(earliest, r.StartedAt); r.Fresh && !r.Untried {
			if proofs++; proofs == 2 {
				break
			}
		}
	}
	return earliest
}

// settledBefore returns the day before which no run has a say in [sumUpNode]: that
// goes by the last 25 runs, the last two that were sound, and the last two to arrive.
func settledBefore(runs, lastToArrive []*nodeRun) time.Time {
	source := diagnose.FromLocal
	if slices.ContainsFunc(runs, func(r *nodeRun) bool {
		return r.CatalogSource == diagnose.FromServer || r.CatalogSource == diagnose.FromCache
	}) {
		source = diagnose.FromServer
	}
	credible := latest(intervalRuns, runs, func(r *nodeRun) (time.Time, bool) { return r.Second, !r.ClockAhead })
	sound := latest(2, runs, func(r *nodeRun) (time.Time, bool) {
		return r.Second, !r.ClockAhead && r.CatalogSource == source && r.Status != run.Failed && !r.Untried && r.Environment != "" && r.PuppetVersion != ""
	})
	if len(credible) < intervalRuns || len(sound) < 2 {
		return time.Unix(0, 0).UTC()
	}
	settled := earlier(credible[intervalRuns-1], sound[1])
	for _, r := range lastToArrive {
		settled = earlier(settled, r.Second)
	}
	return settled.UTC().Truncate(day)
}

// last returns the first that fits, or an empty run.
func last(runs []*nodeRun, fits func(*nodeRun) bool) *nodeRun {
	if i := slices.IndexFunc(runs, fits); i >= 0 {
		return runs[i]
	}
	return &nodeRun{}
}

// latest returns up to so many of the runs' times, the latest first.
func latest(count int, runs []*nodeRun, timeOf func(*nodeRun) (time.Time, bool)) (times []time.Time) {
	for _, r := range runs {
		if t, ok := timeOf(r); ok {
			times = append(times, t)
		}
	}
	slices.SortFunc(times, func(a, b time.Time) int { return b.Compare(a) })
	return times[:min(count, len(times))]
}
