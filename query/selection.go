package query

import (
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/store"
)

// LabelPrefix turns the name of a node's label into that of a field.
const LabelPrefix = "labels."

// Selector has patterns by field. It fits if each of its fields fits one of its patterns.
type Selector map[string][]string

// Selection is what a signal looks at, and how it is split up. A field of the node
// narrows or splits both sides of a rate. Any other does so only to what is counted.
type Selection struct {
	Match   Selector
	Exclude []Selector
	By      []string
}

// IsNodeField reports whether a field says something of the node, not of what happened to it.
func IsNodeField(field string) bool {
	return field == "certname" || field == "environment" || strings.HasPrefix(field, LabelPrefix)
}

func column(field string) string {
	if label, ok := strings.CutPrefix(field, LabelPrefix); ok {
		return "labels[" + store.Quote(label) + "]"
	}
	return field
}

func (s Selector) String() string {
	var terms []string
	for _, field := range slices.Sorted(maps.Keys(s)) {
		terms = append(terms, field+" is "+strings.Join(s[field], " or "))
	}
	return strings.Join(terms, " and ")
}

func (s Selector) conditions() (all conditions) {
	for _, field := range slices.Sorted(maps.Keys(s)) {
		all.like(strings.ReplaceAll(column(field), "%", "%%")+" ILIKE %s", s[field])
	}
	return all
}

func (s Selector) ofNodes() Selector {
	s = maps.Clone(s)
	maps.DeleteFunc(s, func(field string, _ []string) bool { return !IsNodeField(field) })
	return s
}

// ofNodes leaves out whatever names a field that a node does not have.
func (s Selection) ofNodes() Selection {
	return Selection{
		Match:   s.Match.ofNodes(),
		Exclude: slices.DeleteFunc(slices.Clone(s.Exclude), func(e Selector) bool { return len(e.ofNodes()) < len(e) }),
		By:      slices.DeleteFunc(slices.Clone(s.By), func(field string) bool { return !IsNodeField(field) }),
	}
}

// within narrows the selection to one of its groups, which has a value for each field in By.
func (s Selection) within(group []string) (where conditions) {
	where = s.conditions()
	for i, field := range s.By {
		where.add(column(field) + " = " + store.Quote(group[i]))
	}
	return where
}

func (s Selection) conditions() conditions {
	where := s.Match.conditions()
	for _, excluded := range s.Exclude {
		where.add("NOT (" + strings.Join(excluded.conditions(), " AND ") + ")")
	}
	return where
}

func (s Selection) groupKey() string {
	columns := make([]string, len(s.By))
	for i, field := range s.By {
		columns[i] = column(field)
	}
	return "CAST([" + strings.Join(columns, ", ") + "] AS Array(String)) AS group_key"
}
