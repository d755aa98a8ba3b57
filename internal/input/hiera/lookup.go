// Package hiera reads the output of "puppet lookup --explain", and finds the
// variables that were empty. Puppet does not mark them: they show only when a
// path is held against its template.
package hiera

import (
	"slices"
)

// Lookup is the search for one key.
type Lookup struct {
	Key string `json:"key"`
	// Locations are the files that were tried, in order.
	Locations []Location `json:"locations"`
}

// Location is one file of a hierarchy level.
type Location struct {
	Level    string `json:"level"`
	Template string `json:"template"`
	Path     string `json:"path"`
	// Found means that the file had the key.
	Found bool `json:"found"`
	// Empty are the template's variables that came out as nothing.
	Empty []string `json:"empty_variables"`
	// Ambiguous means that only some of those were empty, and the path does not show which.
	Ambiguous bool `json:"ambiguous"`
}

// Parse returns the lookups in a text or in JSON, and none if it is anything else.
// It leaves out the search for lookup_options that Puppet makes before any other.
func Parse(input []byte) ([]Lookup, error) {
	lookups, err := parseJSON(input)
	if lookups == nil && err == nil {
		lookups, err = parseText(string(input))
	}
	if err != nil {
		return nil, err
	}
	asked := slices.DeleteFunc(slices.Clone(lookups), func(l Lookup) bool { return l.Key == "lookup_options" })
	if len(asked) > 0 {
		lookups = asked
	}
	for i := range lookups {
		lookups[i].findEmpty()
	}
	return lookups, nil
}

// EmptyVariables names each variable that was empty in some level.
func (l Lookup) EmptyVariables() []string {
	names := []string{}
	for _, location := range l.Locations {
		for _, name := range location.Empty {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// AnsweredBy returns the files that had the key: one, unless the lookup merges.
func (l Lookup) AnsweredBy() []string {
	paths := []string{}
	for _, location := range l.Locations {
		if location.Found {
			paths = append(paths, location.Path)
		}
	}
	return paths
}
