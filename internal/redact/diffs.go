package redact

import (
	"regexp"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

const droppedDiff = "[diff dropped]"

var (
	// unifiedDiff finds the start of one in any message, such as a command's output or Augeas's.
	unifiedDiff = regexp.MustCompile(`(?m)^(?:--- .*\n\+\+\+ .*\n)?@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@`)
	// diffLine is how a line begins in any of diff's formats.
	diffLine = regexp.MustCompile(`^(?:[-+ @<>!*\\]|\d[\d,]*[acd]\d|$)`)
)

// withoutDiffs leaves one line in the place of each diff. Syslog makes a message of each of its lines.
func withoutDiffs(logs []run.Log) []run.Log {
	kept := logs[:0]
	for _, line := range logs {
		continues := len(kept) > 0 && kept[len(kept)-1].Source == line.Source && strings.HasSuffix(kept[len(kept)-1].Message, droppedDiff)
		switch {
		case continues && diffLine.MatchString(line.Message):
			continue
		case isFileDiff(line):
			line.Message = droppedDiff
		case strings.Contains(line.Message, "@@ -"): // Far quicker than the expression.
			if start := unifiedDiff.FindStringIndex(line.Message); start != nil {
				line.Message = line.Message[:start[0]] + droppedDiff
			}
		}
		kept = append(kept, line)
	}
	return kept
}

// isFileDiff knows what show_diff logs by its source, because the diff setting can name any program.
func isFileDiff(line run.Log) bool {
	if !strings.HasSuffix(line.Source, "]/content") && !strings.HasSuffix(line.Source, "]/source") {
		return false
	}
	return diffLine.MatchString(line.Message) || strings.HasPrefix(line.Message, "\n") || strings.Contains(line.Message, "\n") && !line.IsError()
}
