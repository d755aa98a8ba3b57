package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	droppedDiff = "[diff dropped]"

	// lineBegins allows for Puppet's "returned 1: " before a command's first line, and for diff's colours.
	lineBegins = `(?:^|: )(` + colours
	colours    = `(?:\x1b\[[\d;]*m)*`
	lineEnd    = colours + `\r?\n` + colours
	lines      = `\d+(?:,\d+)?`
)

var (
	// markedDiff finds the start of a unified, a context or a normal diff, each of whose lines has a mark.
	markedDiff = regexp.MustCompile(`(?m)` + lineBegins + `(?:--- .*\n.*\+\+\+ .*\n` + colours + `)?@@ -` + lines + ` \+` + lines + ` @@|` +
		colours + `(?:\*\*\* .*\n.*--- .*\n)?\*{15}.*\n` + colours + `\*\*\* ` + lines + ` \*{4}|` +
		colours + lines + `[acd]` + lines + lineEnd + `[<>][ \t])`)
	markedLine = regexp.MustCompile(`^` + colours + `(?:[-+ \t@<>!*\\]|\d[\d,]*[acd]\d|diff |index |$)`)
	// scriptDiff finds the start of one for ed, forwards or backwards, or for RCS.
	scriptDiff = regexp.MustCompile(`(?m)` + lineBegins + `(?:` + lines + `[ac]|[ac]\d+(?: \d+)?)\r?\n(?s:.*)^\.\r?$|(?:d\d+ \d+\r?\n)*a\d+ \d+\r?\n)`)
	// mergedDiff knows the two formats that show the whole of both files: side by side, and with #ifdef.
	mergedDiff = regexp.MustCompile(`(?m) [|>]\t| {3}<$|^#(?:else|endif) /\* (?:! )?\w+ \*/$`)
)

// findDiff returns where one begins, or -1, and whether each of its lines has a mark.
func findDiff(output string) (at int, marked bool) {
	if !strings.Contains(output, "\n") && !strings.Contains(output, "@@ -") && !strings.Contains(output, "\t") { // Far quicker than the expressions.
		return -1, false
	}
	if match := markedDiff.FindStringSubmatchIndex(output); match != nil {
		return match[2], true
	}
	if match := scriptDiff.FindStringSubmatchIndex(output); match != nil {
		return match[2], false
	}
	if mergedDiff.MatchString(output) {
		return puppetmsg.OutputAt(output), false
	}
	return -1, false
}

func withoutDiff(text string) string {
	if at, _ := findDiff(text); at >= 0 {
		return text[:at] + droppedDiff
	}
	return text
}

// linesOfDiff is for an output that can have a message for each line, as a command's has, and any in syslog.
func linesOfDiff(output []run.Log) (drop []bool) {
	if showsDiff(output[0]) {
		return slices.Repeat([]bool{true}, len(output))
	}
	if len(output) == 1 { // It is a text like any other.
		return nil
	}
	var joined strings.Builder
	for _, line := range output {
		first, _, _ := strings.Cut(line.Message, "\n")
		joined.WriteString(first + "\n")
	}
	at, marked := findDiff(joined.String())
	if at < 0 {
		return nil
	}
	start := strings.Count(joined.String()[:at], "\n")
	for i, line := range output {
		drop = append(drop, i == start || i > start && (!marked || markedLine.MatchString(line.Message)))
	}
	return drop
}

// showsDiff knows what show_diff logs by its source, because the diff setting can name any program.
func showsDiff(line run.Log) bool {
	ofFile := strings.HasSuffix(line.Source, "]/content") || strings.HasSuffix(line.Source, "]/source")
	if !ofFile && !strings.HasSuffix(line.Source, "](provider=augeas)") || puppetmsg.TellsOutcome(line.Message) {
		return false
	}
	return markedLine.MatchString(line.Message) || strings.HasPrefix(line.Message, "\n") || strings.Contains(line.Message, "\n") && !line.IsError()
}
