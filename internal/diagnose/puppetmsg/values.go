package puppetmsg

import (
	"regexp"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

// This file tells Puppet's own words from the values and the output that they quote.

// withValues are the messages of a change, with a group for each value.
var withValues = func() (patterns []*regexp.Regexp) {
	for _, wording := range []string{
		`change from (.*?) to (.*?) failed: (?:` + CouldNotSet(`(.*?)`) + `)?.*?`,
		`(?:\S+ )?changed (?:from )?(.*?) to (.*?)`,
		`(?:current_value|is) (.*?), should be (.*?)`,
		`(?:un)?defined '\S+' (?:as|from) (.*?)`,
		`audit change: previously recorded value (.*?) has been changed to (.*?)`,
		`audit change: newly-recorded value (.*?)`,
	} {
		patterns = append(patterns, regexp.MustCompile(`(?s)^`+wording+`(?: \((?:noop|corrective)\))*$`))
	}
	return patterns
}()

// Values returns where the message of a change has the old and the new value, without their quotes.
func Values(message string) (places [][2]int) {
	for _, pattern := range withValues {
		groups := pattern.FindStringSubmatchIndex(message)
		for i := 2; i < len(groups); i += 2 {
			switch from, to := groups[i], groups[i+1]; {
			case to-from >= 2 && message[from] == '\'' && message[to-1] == '\'':
				places = append(places, [2]int{from + 1, to - 1})
			case from >= 0:
				places = append(places, [2]int{from, to})
			}
		}
		if groups != nil {
			break
		}
	}
	return places
}

// CouldNotSet is how a provider's failure quotes the value.
func CouldNotSet(value string) string { return "Could not set '" + value + "' on " }

var returned = regexp.MustCompile(`^[^\n]*' returned \d+: `)

// OutputAt returns where a command's output begins in a message that may quote it.
func OutputAt(message string) int { return len(returned.FindString(message)) }

// TellsOutcome reports whether a resource's message is Puppet's word on how it fared, as opposed to its output or its diff.
func TellsOutcome(message string) bool {
	return changes["returns"].MatchString(message) || changes["content"].MatchString(message) ||
		failures.MatchString(message) || noopSuffix.MatchString(message) || strings.HasPrefix(message, "audit change")
}

// IsOwn reports whether a line is one of those in which Puppet tells of its environment, its plugins or its catalog, and no error.
func IsOwn(line run.Log) bool {
	_, ofPlugin := MatchPlugin(line)
	return !line.IsError() && (ofPlugin || MatchLog([]run.Log{line}, 0).Kind != Unrecognised)
}
