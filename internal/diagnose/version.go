package diagnose

import (
	"fmt"
	"slices"
)

// version is a Puppet or OpenVox version. The zero value is an unknown one,
// which is neither before nor since any other.
type version [3]int

func parseVersion(text string) (v version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]) // What does not parse stays unknown.
	return v
}

func (v version) known() bool               { return v != version{} }
func (v version) since(other version) bool  { return slices.Compare(v[:], other[:]) >= 0 }
func (v version) before(other version) bool { return v.known() && !v.since(other) }

// sinceBoth is for features that reached Puppet 6 and 7 while both were maintained.
func (v version) sinceBoth(six, seven version) bool {
	return v.since(seven) || v[0] == 6 && v.since(six)
}

// checksEnvironment reports whether the agent says so itself when its environment is missing.
func (v version) checksEnvironment() bool {
	return v.sinceBoth(version{6, 25, 0}, version{7, 10, 0})
}

// remembersEnvironment reports whether the agent has use_last_environment.
func (v version) remembersEnvironment() bool {
	return v.sinceBoth(version{6, 26, 0}, version{7, 14, 0})
}
