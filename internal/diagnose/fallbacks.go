package diagnose

import (
	"cmp"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// fallbacks returns one event for each kind of fallback in the run, with its reason.
func (l *runLog) fallbacks(r *run.Run, catalog catalog) []Event {
	var events []Event
	add := func(kind Fallback, line int, reason string) {
		events = append(events, l.at(line, Event{
			Type: EventFallback, Subject: kind, Message: reason, Cause: puppetmsg.CauseOf(reason),
		}))
	}

	// An agent that reached no server at all did not fail over to one. But up to 5.5.10 it goes on, with the server setting.
	if down, none := l.first(puppetmsg.ServerUnavailable), l.first(puppetmsg.NoServer); down.seen() && !none.seen() {
		add(ServerFailover, down.line, down.Detail)
	} else if none.seen() && catalog.source == FromServer {
		add(ServerFailover, none.line, l.textOf(none))
	}

	nodeRequest := l.first(puppetmsg.NodeRequestFailed)
	nodeReason := l.nodeRequestReason(nodeRequest)
	if nodeRequest.seen() {
		add(NodeDefinition, nodeRequest.line, nodeReason)
	}

	if missing := l.first(puppetmsg.EnvironmentMissing); missing.seen() {
		add(EnvironmentMissing, missing.line, l.textOf(missing))
	} else if puppetmsg.CauseOf(nodeReason) == puppetmsg.CauseEnvironment && !ParseVersion(r.PuppetVersion).ChecksEnvironment() {
		add(EnvironmentMissing, nodeRequest.line, nodeReason)
	}

	if catalog.cachedOnFailure {
		failure, _ := l.firstEvent(EventCatalogError, EventPluginError, EventConnectionError)
		line := cmp.Or(int(failure.LogLine), l.first(puppetmsg.UsingCachedCatalog).line)
		add(CachedCatalog, line, l.withRouteFailure(failure.Message))
		if catalog.unproven {
			events[len(events)-1].Property = Likely
		}
	}
	return events
}

// Likely is the property of a fallback that the input suggests but does not state.
const Likely = "likely"

// nodeRequestReason returns the warning that follows the fallback's own.
func (l *runLog) nodeRequestReason(warning message) string {
	if !warning.seen() {
		return ""
	}
	// On the console, standard output can come between the two.
	const slack = 4
	for _, next := range l.lines[warning.line:min(warning.line+slack, len(l.lines))] {
		if next.Source == "Puppet" && (next.Level == "warning" || next.Level == "") {
			return l.withRouteFailure(next.Message)
		}
	}
	return ""
}

// withRouteFailure adds the real error to "No more routes", which says nothing itself.
func (l *runLog) withRouteFailure(reason string) string {
	if route := l.first(puppetmsg.RouteFailed); route.seen() && puppetmsg.Match(reason).Kind == puppetmsg.NoMoreRoutes {
		return reason + ": " + route.Detail
	}
	return reason
}
