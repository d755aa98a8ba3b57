package judge

import (
	"cmp"
	"slices"
	"time"
)

// This file cuts a node's problems into bouts, from which the problems view sees that one is back.

// maxBouts bounds the row of a node that fails now and then for ever. The latest are kept.
const maxBouts = 60

// bout lasts from the first run with a problem until the run that clears it, or else until the end of time.
type bout struct {
	Problem   uint64    `ch:"problem"`
	First     time.Time `ch:"first"`
	Last      time.Time `ch:"last"`
	ClearedAt time.Time `ch:"cleared_at"`
}

// clearing is a run that clears the findings last seen before some time.
type clearing struct{ before, at time.Time }

// clearingsOf returns the earliest first. It dates the runs as their findings are dated.
func clearingsOf(runs []*nodeRun) (clearings []clearing) {
	for _, r := range runs {
		c := clearing{r.ClearsBefore, r.StartedAt}
		if r.ClockAhead {
			c.at = r.ReceivedAt
		}
		if c.before.Unix() > 0 {
			clearings = append(clearings, c)
		}
	}
	slices.SortFunc(clearings, func(a, b clearing) int { return a.before.Compare(b.before) })
	return clearings
}

// boutsOf works out anew those from since on, from the times of each problem in Unix milliseconds. It goes on from the known ones that began before.
func boutsOf(known []bout, since time.Time, times map[uint64][]int64, clearings []clearing) (bouts []bout) {
	clearedAt := func(last time.Time) time.Time {
		if i, _ := slices.BinarySearchFunc(clearings, last.Add(time.Microsecond), func(c clearing, t time.Time) int { return c.before.Compare(t) }); i < len(clearings) {
			return clearings[i].at
		}
		return endOfTime
	}
	latestOf := map[uint64]int{}
	for _, b := range slices.Backward(known) {
		if !b.First.Before(since) {
			continue
		}
		if !b.Last.Before(since) || !b.ClearedAt.Before(endOfTime) {
			b.Last = earlier(b.Last, since.Add(-time.Millisecond))
			b.ClearedAt = clearedAt(b.Last)
		}
		latestOf[b.Problem], bouts = len(bouts), append(bouts, b)
	}
	for problem, all := range times {
		slices.Sort(all)
		for _, milliseconds := range all {
			t := time.UnixMilli(milliseconds).UTC()
			i, had := latestOf[problem]
			if !had || t.After(bouts[i].ClearedAt) {
				i, latestOf[problem], bouts = len(bouts), len(bouts), append(bouts, bout{Problem: problem, First: t})
			}
			bouts[i].Last, bouts[i].ClearedAt = t, clearedAt(t)
		}
	}
	slices.SortFunc(bouts, func(a, b bout) int {
		return cmp.Or(b.ClearedAt.Compare(a.ClearedAt), b.First.Compare(a.First), cmp.Compare(a.Problem, b.Problem))
	})
	return bouts[:min(len(bouts), maxBouts)]
}
