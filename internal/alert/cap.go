package alert

import (
	"cmp"
	"slices"
)

const (
	// maxAlerts bounds a rule's alerts, so that one by certname does not send ten thousand in an outage.
	maxAlerts = 500
	// largestKept get through whatever their value, since a large group at 60% matters more than a tiny one at 100%.
	largestKept = 50
)

// worstOf takes the alerts that exist ahead of the new ones, and leaves them so where two are equally bad.
func (r *Rule) worstOf(alerts []tracked) (kept, leftOut []tracked) {
	if len(alerts) <= maxAlerts {
		return alerts, nil
	}
	size := func(a tracked) uint64 { return cmp.Or(a.reading.affected, a.reading.runs) }
	bySize := slices.SortedStableFunc(slices.Values(alerts), func(a, b tracked) int { return cmp.Compare(size(b), size(a)) })
	rank := map[string]int{}
	for i, a := range bySize {
		switch {
		case !a.isCrossed():
			rank[a.ID] = 2
		case i >= largestKept || size(a) == size(bySize[largestKept]):
			rank[a.ID] = 1
		}
	}
	slices.SortStableFunc(alerts, func(a, b tracked) int {
		byValue := cmp.Compare(b.reading.value, a.reading.value)
		if r.Below {
			byValue = -byValue
		}
		return cmp.Or(rank[a.ID]-rank[b.ID], byValue)
	})
	return alerts[:maxAlerts], alerts[maxAlerts:]
}
