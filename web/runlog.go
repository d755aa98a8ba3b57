package web

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const (
	// foldFrom is how many plugin lines in a row are folded away.
	foldFrom = 6
	// foldSize is how many of them a page holds until it is asked for all.
	foldSize = 500
)

// levels are Puppet's, least grave first. Those above err count as err.
var levels = []string{"debug", "info", "notice", "warning", "err"}

func gravity(level string) int {
	switch {
	case run.Log{Level: level}.IsError():
		level = "err"
	case level == "": // Syslog's text drops it.
		level = "notice"
	}
	return slices.Index(levels, level)
}

// atLeast is true for every level if no least one is given.
func atLeast(level, least string) bool { return least == "" || gravity(level) >= gravity(least) }

// logGroup is a stretch of the log that is all plugin changes, or has none.
type logGroup struct {
	Lines []query.LogLine
	// Length counts the lines that are left out too.
	Length  uint64
	plugins bool
}

func (g logGroup) Folded() bool { return g.plugins && g.Length >= foldFrom }

func (g logGroup) Shortened() bool { return g.Length > uint64(len(g.Lines)) }

// groupLog keeps a line that is evidence even where it leaves out those around it.
func groupLog(lines []query.LogLine, events []diagnose.Event, explanations []explanation, inFull bool) (groups []logGroup) {
	pluginLines, evidence := map[uint32]bool{}, map[uint32]bool{}
	for _, event := range events {
		switch event.Type {
		case diagnose.EventPluginAdded, diagnose.EventPluginRemoved, diagnose.EventPluginOverwritten:
			pluginLines[event.LogLine] = true
		}
	}
	for _, one := range explanations {
		for _, line := range one.Evidence {
			evidence[line] = true
		}
	}
	for _, line := range lines {
		if len(groups) == 0 || groups[len(groups)-1].plugins != pluginLines[line.Line] {
			groups = append(groups, logGroup{plugins: pluginLines[line.Line]})
		}
		last := &groups[len(groups)-1]
		if last.Length++; !last.plugins || inFull || last.Length <= foldSize || evidence[line.Line] {
			last.Lines = append(last.Lines, line)
		}
	}
	return groups
}
