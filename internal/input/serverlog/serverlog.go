// Package serverlog reads Puppet Server's own log, in the layouts that its packages and OpenVox's have by default.
package serverlog

import (
	"regexp"
	"strings"
)

// Entry is one message, with the lines that continue it.
type Entry struct {
	// Time is as the log has it, which is often without a zone.
	Time, Level, Thread, Message string
}

// IsError reports whether it was logged as an error.
func (e Entry) IsError() bool { return e.Level == "ERROR" }

var (
	// header allows for what grep, a container's log or the journal puts before it.
	header = regexp.MustCompile(`^.{0,100}?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d{3}(?:Z|[+-]\d\d:?\d\d)?) +(TRACE|DEBUG|INFO|WARN|ERROR) +(?:\[([^\]]+)\] )?\[((?:[a-z]\w*\.)+[\w$-]+|puppet-?server)\] (?:Puppet )?(.*)`)
	// backtrace is a frame of Java's or of Ruby's.
	backtrace = regexp.MustCompile(`^\s*(?:at \S+\(|\.\.\. \d+ (?:more|common frames)|\S+:\d+:in [` + "`" + `'])`)
)

// maxLines bounds a message, since what follows the log's last line may be anything.
const maxLines = 12

// Parse returns no entries for a text that is no such log.
func Parse(text []byte) (entries []Entry) {
	lines := maxLines
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(strings.ReplaceAll(line, "\u00a0", " "), " \t\n")
		var groups []string
		if strings.Contains(line, " [") {
			groups = header.FindStringSubmatch(line)
		}
		switch {
		case groups != nil:
			entries, lines = append(entries, Entry{Time: groups[1], Level: groups[2], Thread: groups[3], Message: groups[5]}), 1
		case strings.TrimSpace(line) == "":
			lines = maxLines
		case lines < maxLines && !backtrace.MatchString(line):
			entries[len(entries)-1].Message += "\n" + line
			lines++
		}
	}
	return entries
}
