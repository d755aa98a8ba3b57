package diagnose

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Blame is what a fallback has to do with the catalog that failed after it.
type Blame int

// A fallback that is possibly to blame counts as harmful. One that is proven to be also explains the error.
const (
	Unrelated Blame = iota
	Possible
	Proven
)

// BlameOn goes by where the agent was, and where the server compiled. A failed node request leaves the agent with the
// facts of its configured environment, on every run for as long as it lasts. But a warning that a site has always had is
// not to blame for code that stopped compiling.
func BlameOn(fallback Event, s *Summary, events []Event) Blame {
	failures := OfType(events, EventCatalogError)
	if len(failures) == 0 || fallback.Subject == CachedCatalog || fallback.Subject == EnvironmentMissing || failures[0].Cause == fallback.Cause {
		return Possible
	}
	lostPlugins, compiledIn := s.PluginsRemoved+s.PluginsOverwritten > 0, puppetmsg.EnvironmentOfCode(failures[0].Message)
	if fallback.Subject == NodeDefinition && puppetmsg.CouldWantFact(failures[0].Message) && (compiledIn == "" || compiledIn != s.Environment) {
		cachedElsewhere := slices.ContainsFunc(failures[1:], func(e Event) bool { return e.Cause == puppetmsg.CauseEnvironment })
		if lostPlugins || cachedElsewhere || compiledIn != "" && s.Environment != "" {
			return Proven
		}
		return Possible
	}
	if lostPlugins {
		return Possible
	}
	return Unrelated
}
