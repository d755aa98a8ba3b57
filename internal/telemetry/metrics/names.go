package metrics

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// mostNames bounds the environments, and the compilers, that have series of their own.
	mostNames = 30
	// others stands for the rest. Puppet allows no such name.
	others = "(other)"
)

// names are the values that a label may have.
type names map[string]bool

// weightiest keeps those with the most weight.
func weightiest(weights map[string]float64) names {
	all := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
	kept := names{}
	for _, name := range all[:min(len(all), mostNames)] {
		kept[name] = true
	}
	return kept
}

func (n names) label(name string) string {
	if n[name] {
		return name
	}
	return others
}
