package diagnose

import (
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// catalog is how a run came by its catalog.
type catalog struct {
	// source is empty where the input stops too early to tell.
	source CatalogSource
	// cachedOnFailure holds even if applying the cached catalog then failed.
	cachedOnFailure bool
	// unproven means that the cache is only the likely source.
	unproven bool
}

func (l *runLog) catalog(r *run.Run) catalog {
	aborted := l.first(puppetmsg.NoCatalog).seen()
	applied := r.ResourceCounts["total"] > 0 || l.first(puppetmsg.Applied).seen() || l.first(puppetmsg.Applying).seen() ||
		len(r.ResourceEvents) > 0
	cache := r.CachedCatalogStatus
	if cache == "" && !aborted {
		cache = l.cacheStatus(applied)
	}

	var c catalog
	if r.Input == run.FromLog && cache == run.CacheNotUsed && applied && l.gaveUpAfterSync(ParseVersion(r.PuppetVersion)) {
		cache, c.unproven = run.CacheOnFailure, true
	}
	c.cachedOnFailure = cache == run.CacheOnFailure
	switch {
	case aborted, !applied && r.Status == run.Failed:
		c.source = NoCatalog
	case r.Input == run.FromSummary: // It reads the same for a fresh and a cached catalog.
	case cache == run.CacheOnFailure, cache == run.CacheRequested:
		c.source = FromCache
	case l.appliedLocally(r):
		c.source = FromLocal
	case applied:
		c.source = FromServer
	}
	return c
}

// cacheStatus stands in for the report's own field, which came with Puppet 4.4.
func (l *runLog) cacheStatus(applied bool) string {
	if using := l.first(puppetmsg.UsingCachedCatalog); using.seen() {
		afterFailure := slices.ContainsFunc(l.events, func(e Event) bool {
			return e.Cause != "" && e.Type != EventFactError && e.Type != EventOtherError && int(e.LogLine) < using.line
		})
		if afterFailure || l.first(puppetmsg.CatalogFailed).seen() {
			return run.CacheOnFailure
		}
		return run.CacheRequested
	}
	// "Using cached catalog" is an info message, which a daemon does not log.
	// Nor does it ask for a catalog without a server from its list, but for the old agents whose message does not name the list.
	if applied && (l.first(puppetmsg.CatalogFailed).seen() || strings.Contains(l.textOf(l.first(puppetmsg.NoServer)), "server_list")) {
		return run.CacheOnFailure
	}
	return run.CacheNotUsed
}

// gaveUpAfterSync recognises a daemon of Puppet 7 or later whose sync failed: it
// logs the errors of that one folder, and silently takes its cached catalog. An
// older agent goes on, and would have failed again had the server been away.
func (l *runLog) gaveUpAfterSync(agent Version) bool {
	failures := OfType(l.events, EventPluginError)
	if len(failures) == 0 || agent.Before(Version{7, 0, 0}) {
		return false
	}
	first := failures[0]
	wentOn := slices.ContainsFunc(l.messages, func(m message) bool {
		return m.line >= int(first.LogLine) && slices.Contains(signsOfGoingOn, m.Kind)
	})
	if wentOn || agent.Known() {
		return !wentOn
	}
	return slices.Contains(networkCauses, first.Cause) &&
		!slices.ContainsFunc(failures, func(e Event) bool { return e.Subject != first.Subject })
}

var (
	// Applying is at the info level, at which the cache would have been named.
	signsOfGoingOn = []puppetmsg.Kind{
		puppetmsg.SyncFailed, puppetmsg.RequestingCatalog, puppetmsg.CompiledBy, puppetmsg.CachingCatalog, puppetmsg.Restart, puppetmsg.Applying,
	}
	networkCauses = []puppetmsg.Cause{puppetmsg.CauseConnection, puppetmsg.CauseDNS, puppetmsg.CauseTimeout, puppetmsg.CauseCertificate}
)

// appliedLocally tells puppet apply by its message or, from 5.5, by its timing
// the transaction and none of an agent's phases.
func (l *runLog) appliedLocally(r *run.Run) bool {
	timed := func(phase string) bool {
		_, ok := r.Timings[phase]
		return ok
	}
	return l.first(puppetmsg.CompiledLocally).seen() ||
		timed("transaction_evaluation") && !slices.ContainsFunc(agentPhases, timed)
}

var (
	agentPhases = []string{"node_retrieval", "plugin_sync", "fact_generation", "convert_catalog"}
	// otherBuiltInTimings are there even if the code declares nothing.
	otherBuiltInTimings = []string{
		"total", "startup_time", "resubmit_facts", "config_retrieval", "transaction_evaluation", "catalog_application",
		"schedule", "filebucket",
	}
)

// declaresNothing reports whether the catalog held only what the agent adds: a
// filebucket and, unless default_schedules is off, six schedules. With it off,
// seven resources may be real ones, which their types' timings give away.
func declaresNothing(r *run.Run) bool {
	if total := r.ResourceCounts["total"]; total != 1 && total != 7 {
		return false
	}
	for name := range r.Timings {
		if !slices.Contains(agentPhases, name) && !slices.Contains(otherBuiltInTimings, name) {
			return false
		}
	}
	return len(r.ResourceEvents) == 0
}
