package query

import (
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// hostName is a certname without its domain.
const hostName = "substringIndex(certname, '.', 1)"

// Label is a label's name, and patterns of which one must fit its value. The empty one fits a node that lacks it.
type Label struct {
	Name     string
	Patterns []string
}

// NodeSet picks nodes, in any case. In a pattern, * is any text and ? any character. The zero value picks them all.
type NodeSet struct {
	// Names are patterns, certnames or host names, of which one must fit.
	Names []string
	// Labels must all fit.
	Labels []Label
}

// split has each exact name in lower case too, as certnames are. Comparing in any case would not use the index.
func (s NodeSet) split() (exact, patterns []string) {
	for _, name := range s.Names {
		if strings.ContainsAny(name, "*?") {
			patterns = append(patterns, name)
		} else {
			exact = append(exact, slices.Compact([]string{name, strings.ToLower(name)})...)
		}
	}
	return exact, patterns
}

func (s NodeSet) nameConditions() (where conditions) {
	var terms conditions
	exact, patterns := s.split()
	if terms.like("certname ILIKE %s", patterns); len(exact) > 0 {
		terms.add("certname IN " + store.List(exact))
	}
	if slices.ContainsFunc(exact, func(name string) bool { return !strings.Contains(name, ".") }) {
		terms.add(hostName + " IN " + store.List(exact))
	}
	where.anyOf(terms)
	return where
}

func (s NodeSet) labelConditions() (where conditions) {
	for _, label := range s.Labels {
		value := column(LabelPrefix + label.Name)
		if lower := strings.ToLower(label.Name); lower != label.Name {
			value = "if(" + value + " = '', " + column(LabelPrefix+lower) + ", " + value + ")"
		}
		where.like(strings.ReplaceAll(value, "%", "%%")+" ILIKE %s", label.Patterns)
	}
	return where
}

// conditions are for a view that has the nodes' labels.
func (s NodeSet) conditions() conditions { return append(s.nameConditions(), s.labelConditions()...) }

// hasLabels is for a view that lacks them. A node with no labels at all has no row in node_labels, and fits if all that is asked of it is to lack some.
func (s NodeSet) hasLabels() conditions {
	switch labels := strings.Join(s.labelConditions(), " AND "); {
	case s.asksForLabel():
		return conditions{"certname IN (SELECT certname FROM node_labels WHERE " + labels + ")"}
	case labels != "":
		return conditions{"certname NOT IN (SELECT certname FROM node_labels WHERE NOT (" + labels + "))"}
	}
	return nil
}

func (s NodeSet) asksForLabel() bool {
	return slices.ContainsFunc(s.Labels, func(label Label) bool { return !slices.Contains(label.Patterns, "") })
}

// Known has those of the names that fit a node, as they are or in lower case.
func (s NodeSet) Known() Query[Count] { return s.knownAmong("stored_nodes FINAL WHERE " + hasRuns) }

// KnownIn is the same for an environment's nodes that have the labels, and are not retired.
func (s NodeSet) KnownIn(environment string) Query[Count] {
	return s.knownAmong("nodes WHERE NOT retired AND certname IN (" + views.Rule("nodes_served_in", store.Quote(environment)) + ") AND " + s.labelConditions().all())
}

func (s NodeSet) knownAmong(nodes string) Query[Count] {
	exact, patterns := s.split()
	likes := make([]string, len(patterns))
	for i, pattern := range patterns {
		likes[i] = store.Like(pattern)
	}
	return newQuery[Count]("the nodes",
		"SELECT arrayJoin(arrayConcat([certname, "+hostName+"],",
		"    arrayFilter((pattern, spelt) -> certname ILIKE spelt, "+store.List(patterns)+"::Array(String), "+store.List(likes)+"::Array(String)))) AS name, count() AS count",
		"FROM "+nodes+" AND name IN "+store.List(append(exact, patterns...))+" GROUP BY name")
}
