package judge

import (
	"cmp"
	"slices"
	"time"
)

// This file decides which environment a node usually has, and since when it has had its environment, its agent and no-op.

// maxSpells bounds the history of a node that flaps.
const maxSpells = 500

// spell is runs in a row that are alike. It ends with its day, since the runs are read again by the day.
type spell struct {
	First         time.Time `ch:"first"`
	Runs          uint32    `ch:"runs"`
	Environment   string    `ch:"environment"`
	PuppetVersion string    `ch:"puppet_version"`
	Noop          bool      `ch:"noop"`
}

// spellsOf keeps the known spells from oldest until since, and works out the later ones from the runs.
func spellsOf(known []spell, oldest, since time.Time, runs []*nodeRun) []spell {
	spells := slices.DeleteFunc(slices.Clone(known), func(s spell) bool { return s.First.Before(oldest) || !s.First.Before(since) })
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *nodeRun) bool { return !r.Counts })
	slices.SortFunc(runs, func(a, b *nodeRun) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.Transaction, b.Transaction)) })
	for _, r := range runs {
		var last spell
		if len(spells) > 0 {
			last = spells[len(spells)-1]
		}
		next := spell{last.First, last.Runs, last.Environment, cmp.Or(r.PuppetVersion, last.PuppetVersion), r.Noop}
		if r.Fresh && r.Environment != "" { // A run whose fallback failed reports the configured one.
			next.Environment = r.Environment
		}
		if next == last && last.Runs > 0 && r.at.Sub(last.First.Truncate(day)) < day {
			spells[len(spells)-1].Runs++
		} else {
			next.First, next.Runs = r.at.Truncate(time.Second), 1
			spells = append(spells, next)
		}
	}
	return spells[max(0, len(spells)-maxSpells):]
}

// addSpells takes them for a row that has the node's present state.
func (n *nodeRow) addSpells(spells []spell) {
	n.Spells, n.UsualEnvironment = spells, n.Environment
	runsIn := map[string]uint32{}
	var most uint32
	for _, s := range spells { // Of two with as many runs, the one that got there first is the usual one.
		if runsIn[s.Environment] += s.Runs; s.Environment != "" && runsIn[s.Environment] > most {
			n.UsualEnvironment, most = s.Environment, runsIn[s.Environment]
		}
	}
	since := func(holds func(spell) bool) (first *time.Time) {
		for i := len(spells) - 1; i >= 0 && holds(spells[i]); i-- {
			first = &spells[i].First
		}
		return first
	}
	n.EnvironmentSince = since(func(s spell) bool { return s.Environment == n.Environment })
	n.VersionSince = since(func(s spell) bool { return s.PuppetVersion == n.PuppetVersion })
	n.NoopSince = since(func(s spell) bool { return s.Noop && n.Noop })
}
