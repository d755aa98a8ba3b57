package diagnose

import (
	"fmt"
	"slices"
)

// Version is a Puppet or OpenVox version. The zero value is an unknown one,
// which is neither before nor since any other.
type Version [3]int

// ParseVersion returns an unknown version for a text that is none.
func ParseVersion(text string) (v Version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2])
	return v
}

// Known reports whether the input stated the version.
func (v Version) Known() bool { return v != Version{} }

// Before reports whether it is known to be older than the other.
func (v Version) Before(other Version) bool { return v.Known() && !v.since(other) }

func (v Version) since(other Version) bool { return slices.Compare(v[:], other[:]) >= 0 }

// sinceBoth is for features that reached Puppet 6 and 7 while both were maintained.
func (v Version) sinceBoth(six, seven Version) bool {
	return v.since(seven) || v[0] == 6 && v.since(six)
}

// ChecksEnvironment reports whether the agent says so itself when its environment is missing.
func (v Version) ChecksEnvironment() bool {
	return v.sinceBoth(Version{6, 25, 0}, Version{7, 10, 0})
}

// RemembersEnvironment reports whether the agent has use_last_environment.
func (v Version) RemembersEnvironment() bool {
	return v.sinceBoth(Version{6, 26, 0}, Version{7, 14, 0})
}
