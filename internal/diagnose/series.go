package diagnose

import (
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/run"
)

// This file lets check, which has no ClickHouse, find what the runs of one file show together. The views are the home of
// these rules, and a test holds the two against each other. A log may have no times, and its runs then count as close together.

// Repeated is a finding that a run shows beside the node's earlier ones.
type Repeated struct {
	Kind Kind
	// Subjects are the resources of changes_every_run, or the environments of flapping in their order.
	Subjects []string
}

// Detail is the finding's figures in words.
func (r Repeated) Detail() string { return human.List(r.Subjects, 5) }

// Series is the runs of one node, the oldest first.
type Series []*Diagnosis

// Findings returns those of the series' last run.
func (s Series) Findings() (found []Repeated) {
	if resources := s.AlwaysChanged(4); len(resources) > 0 {
		found = append(found, Repeated{KindChangesEveryRun, resources})
	}
	if path := s.flapping(); path != nil {
		found = append(found, Repeated{KindFlapping, path})
	}
	if s.isStale() {
		found = append(found, Repeated{Kind: KindStaleCatalog})
	}
	return found
}

func (s Series) last() *Diagnosis { return s[len(s)-1] }

// latest has up to so many of the last runs that count, and is empty unless the series' last is one.
func (s Series) latest(count int, counts func(*Diagnosis) bool) (runs Series) {
	for _, d := range slices.Backward(s) {
		if counts(d) {
			runs = append(runs, d)
		}
		if len(runs) == 0 || len(runs) == count {
			break
		}
	}
	slices.Reverse(runs)
	return runs
}

// since returns how long before the last run another began, or 0 if that is not known.
func (s Series) since(d *Diagnosis) time.Duration {
	if d.StartedAt == nil || s.last().StartedAt == nil {
		return 0
	}
	return s.last().StartedAt.Sub(*d.StartedAt)
}

// AlwaysChanged returns the resources that each of so many last runs changed.
func (s Series) AlwaysChanged(count int) []string {
	runs := s.latest(count, func(d *Diagnosis) bool {
		return d.CatalogSource != NoCatalog && d.CatalogSource != "" && (d.CatalogSource == FromLocal) == (s.last().CatalogSource == FromLocal) &&
			!d.IsNoop() && (d.Input == InputReport || d.ResourcesPending == 0 || d.Status != run.Unchanged)
	})
	if len(runs) < count || s.since(runs[0]) > 7*24*time.Hour {
		return nil
	}
	times := map[string]int{}
	var always []string
	for i, d := range runs {
		for _, event := range OfType(d.Events, EventResourceChanged) {
			if times[event.Subject] == i {
				if times[event.Subject]++; i == count-1 {
					always = append(always, event.Subject)
				}
			}
		}
	}
	slices.Sort(always)
	return always
}

func (s Series) flapping() (path []string) {
	isFresh := func(d *Diagnosis) bool { return d.CatalogSource == FromServer && d.Environment != "" }
	for _, d := range s[max(0, len(s)-12):].latest(12, isFresh) {
		if s.since(d) <= 24*time.Hour {
			path = append(path, d.Environment)
		}
	}
	if len(path) < 2 || path[len(path)-1] == path[len(path)-2] {
		return nil
	}
	path = slices.Compact(path)
	returnedTo := map[string]bool{}
	for i, environment := range path {
		if slices.Contains(path[:i], environment) {
			returnedTo[environment] = true
		}
	}
	if len(returnedTo) < 2 || !returnedTo[s.last().Environment] {
		return nil
	}
	return path
}

func (s Series) isStale() bool {
	if s.last().CatalogSource != FromCache || s.last().Status == run.Failed {
		return false
	}
	var before, fresh *Diagnosis
	for _, d := range slices.Backward(s[:len(s)-1]) {
		if d.CatalogSource == FromLocal {
			continue
		}
		if fresh = d; before == nil {
			before = d
		}
		if d.CatalogSource == FromServer || s.since(d) >= 24*time.Hour {
			break
		}
	}
	if before == nil {
		return false
	}
	if slices.Contains(s.last().Fallbacks, CachedCatalog) {
		return before.CatalogSource == FromCache || before.CatalogSource == NoCatalog || s.since(fresh) >= time.Hour
	}
	return s.since(fresh) >= 24*time.Hour
}
