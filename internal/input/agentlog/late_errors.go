package agentlog

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Warnings and errors go to standard error. A tool that reads it apart from standard
// output can print them late, where they would seem to begin another run.

func (e *entry) onStandardError() bool {
	return e.stream.pid == "" && (e.Level == "warning" || e.IsError())
}

func (e *entry) marksProgress() bool {
	return e.step > connecting && e.step != outside
}

// markLateErrors marks as late each stretch of standard error that belongs to the run before it.
func markLateErrors(entries []*entry) {
	var (
		before  = map[puppetmsg.Kind]bool{}
		reached step
	)
	for i := 0; i < len(entries); {
		end := i + 1
		if entries[i].onStandardError() {
			for end < len(entries) && entries[end].onStandardError() {
				end++
			}
			if i > 0 && slices.ContainsFunc(entries[i:end], (*entry).marksProgress) && follows(entries[i-1], entries[i]) &&
				fits(entries[i:end], before) && continuesRun(entries[end:], reached, before) {
				for _, e := range entries[i:end] {
					e.late = true
				}
			}
		}
		for _, e := range entries[i:end] {
			if e.marksProgress() && !e.late {
				if e.step < reached {
					clear(before)
				}
				reached = e.step
			}
			before[e.message.Kind] = true
		}
		i = end
	}
}

func follows(previous, e *entry) bool {
	return !e.afterProse && e.Time.Sub(previous.Time) <= closingGrace
}

// contradictions has, for a message, those that rule it out of their run.
var contradictions = map[puppetmsg.Kind][]puppetmsg.Kind{
	puppetmsg.NodeRequestFailed: {puppetmsg.NodeRequestFailed, puppetmsg.NodeSwitch, puppetmsg.NoCatalog},
	puppetmsg.CatalogFailed:     {puppetmsg.CatalogFailed, puppetmsg.CachingCatalog, puppetmsg.CompiledBy},
}

// fits reports whether a stretch can be of the same run as the messages before it.
func fits(stretch []*entry, before map[puppetmsg.Kind]bool) bool {
	return !slices.ContainsFunc(stretch, func(e *entry) bool {
		// Without the line that names the cache, a run that failed cannot also have been applied.
		unexplained := e.message.Kind == puppetmsg.CatalogFailed && before[puppetmsg.Applied] && !before[puppetmsg.UsingCachedCatalog]
		return unexplained || e.step == closing && (before[puppetmsg.Applied] || before[puppetmsg.NoCatalog]) ||
			slices.ContainsFunc(contradictions[e.message.Kind], func(kind puppetmsg.Kind) bool { return before[kind] })
	})
}

// continuesRun reports whether what follows a stretch carries on with the run, or is nothing.
func continuesRun(rest []*entry, reached step, before map[puppetmsg.Kind]bool) bool {
	i := slices.IndexFunc(rest, (*entry).marksProgress)
	if i < 0 {
		return true
	}
	next := rest[i]
	startsOver := next.message.Kind == puppetmsg.Retrieving && before[puppetmsg.CachingCatalog]
	return reached < closing && next.step >= reached && !startsOver
}
