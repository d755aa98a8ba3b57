package diagnose

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// environments lists, in order, those that the run says it was in.
func (l *runLog) environments(r *run.Run) []string {
	var names []string
	switchedToCache := l.first(puppetmsg.CacheSwitch).seen()
	for _, m := range l.messages {
		// These name the cached catalog's environment while the agent is in another.
		if m.Kind == puppetmsg.CacheRefused || m.Kind == puppetmsg.UsingCachedCatalog && switchedToCache {
			continue
		}
		names = append(names, m.From, m.To)
	}
	return pathOf(append(names, r.Environment))
}

// syncedEnvironments lists, in order, those whose plugins the agent fetched. It
// leaves out one that the agent only passed through, as a pinned node does on
// every run, and one that it could not reach.
func (l *runLog) syncedEnvironments(r *run.Run, ended string, catalog catalog) []string {
	var names []string
	missing := l.first(puppetmsg.EnvironmentMissing)
	for _, m := range l.messages {
		if m.Kind == puppetmsg.Restart {
			names = append(names, m.From, m.To)
		}
	}
	if len(names) > 0 {
		if names[0] == missing.From {
			names = names[1:]
		}
		return pathOf(names)
	}

	_, timed := r.Timings["plugin_sync"]
	_, failed := l.firstEvent(EventPluginError)
	if !missing.seen() && (catalog.source == FromServer || l.plugins.changed() || timed && !failed) {
		names = append(names, ended)
	}
	return pathOf(names)
}

// longestPath is more than a real run has, since an agent gives up after three restarts.
const longestPath = 10

// pathOf drops empty names, a name that follows itself, and the middle of a path that is too long.
func pathOf(names []string) []string {
	names = slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "" }))
	if len(names) > longestPath {
		names = slices.Delete(names, longestPath-1, len(names)-1)
	}
	return append([]string{}, slices.Compact(names)...)
}

// Revisits reports whether a path of environments comes back to one that it left.
func Revisits(path []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(path)))) < len(path)
}
