package puppetmsg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

var (
	noopSuffix = regexp.MustCompile(`\(noop\)(?:\s+\(corrective\))?\s*$`)
	// failures tells an error in syslog, which does not record levels.
	failures = wrappable(`(?s)^(?:change from .* failed|Could not (?:evaluate|restart)|could not create change error message|` +
		`Failed to (?:generate additional resources|call refresh|retrieve current state)|Provider \S+ is not functional|resource is part of a dependency cycle)`)
	// changes are needed only for the properties that also log a command's output or a diff.
	changes = map[string]*regexp.Regexp{
		"returns": wrappable(`^executed successfully`),
		"content": wrappable(`^(?:content changed|defined content|changed \[redacted\])`),
	}
	// notProperties end the source of lines about a check or a relationship.
	notProperties = []string{"before", "creates", "notify", "onlyif", "require", "subscribe", "unless"}
)

func isFailure(line run.Log) bool {
	return line.IsError() || line.Level == "" && failures.MatchString(line.Message)
}

// MatchResource reads a line about a catalog's resource as the event that a
// report would hold for it. It reports false for the lines that tell of none.
func MatchResource(line run.Log) (run.ResourceEvent, bool) {
	resource, property := SplitSource(line.Source)
	if _, plugin := MatchPlugin(line); plugin || resource == "" {
		return run.ResourceEvent{}, false
	}
	event := run.ResourceEvent{
		Time: line.Time, Resource: resource, Property: property, Message: line.Message, Manifest: line.Manifest,
		Corrective: strings.HasSuffix(line.Message, "(corrective)"),
	}
	switch change := changes[property]; {
	case slices.Contains(notProperties, property): // A check that fails to run does not fail its resource.
	case isFailure(line):
		event.Status = "failure"
	case property == "", line.Level != "" && line.Level != "notice":
	case noopSuffix.MatchString(line.Message):
		event.Status = "noop"
	case strings.HasPrefix(line.Message, "audit change"):
		event.Status = "audit"
	case change == nil || change.MatchString(line.Message):
		event.Status = "success"
	}
	return event, event.Status != ""
}

// WouldRefresh returns the resource whose refresh no-op held back, or "". Classes and defined types, which only pass one on, log under no path.
func WouldRefresh(line run.Log) string {
	if !strings.HasPrefix(line.Message, "Would have triggered '") {
		return ""
	}
	if resource, property := SplitSource(line.Source); property == "" {
		return resource
	}
	return ""
}

var failedDependency = wrappable(`(?s)^(?:Class d|D)ependency (.+) has failures: true`)

// FailedDependency returns the resource for whose failure the line's own is skipped, or "". Puppet says so only for the first that it skips.
func FailedDependency(line run.Log) string {
	if groups := failedDependency.FindStringSubmatch(line.Message); groups != nil && line.Source != "Puppet" {
		return groups[1]
	}
	return ""
}

// IsSkipped reports whether a line says that its resource was skipped for another's failure. Older agents say so of classes too, under no path.
func IsSkipped(line run.Log) bool {
	return strings.HasPrefix(line.Message, "Skipping because of failed dependencies") && strings.HasPrefix(line.Source, "/")
}

// SplitSource takes /Stage[main]/Ntp/File[/etc/ntp.conf]/mode apart, into
// File[/etc/ntp.conf] and mode. A title can hold slashes and brackets.
func SplitSource(source string) (resource, property string) {
	end := strings.LastIndexByte(source, ']')
	if !strings.HasPrefix(source, "/") || end < 0 {
		return "", ""
	}
	start, depth := 0, 0
	for i, c := range source[:end] {
		switch {
		case c == '[':
			depth++
		case c == ']':
			depth = max(0, depth-1)
		case c == '/' && depth == 0:
			start = i + 1
		}
	}
	return source[start : end+1], strings.TrimPrefix(source[end+1:], "/")
}

// Containment returns what a report would have as the containment path of a line's resource, or nil.
func Containment(source string) (path []string) {
	for {
		resource, property := SplitSource(source)
		if resource == "" {
			return path
		}
		if path != nil && property != "" {
			path = append(strings.FieldsFunc(property, func(c rune) bool { return c == '/' }), path...)
		}
		path = append([]string{resource}, path...)
		source = source[:strings.LastIndex(source, "/"+resource)]
	}
}

var pathOfFile = regexp.MustCompile(`^Filebucketed (.+) to \S+ with sum|^\s*--- (/[^\t\n]+)\t|^\[diff dropped\] of (/.+)`)

// PathOfFile returns the path that a file's backup or diff names, or "". No other part of a report has it.
func PathOfFile(message string) string {
	if groups := pathOfFile.FindStringSubmatch(message); groups != nil {
		return groups[1] + groups[2] + groups[3]
	}
	return ""
}
