package explain

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

func fallbacks(s *diagnose.Summary, events []diagnose.Event) (explanations []Explanation) {
	for _, event := range diagnose.OfType(events, diagnose.EventFallback) {
		explanations = append(explanations, explainFallback(s, event, events))
	}
	return explanations
}

func explainFallback(s *diagnose.Summary, fallback diagnose.Event, events []diagnose.Event) Explanation {
	problem := s.ProblemOf(fallback)
	e := Explanation{Kind: diagnose.KindFallback, Reason: fallback.Message, ReasonName: problem.Reason, Evidence: []uint32{}}
	if fallback.LogLine > 0 {
		e.Evidence = append(e.Evidence, fallback.LogLine)
	}
	switch fallback.Subject {
	case diagnose.NodeDefinition:
		e.Title = "The node request failed, and the agent carried on"
		e.Text = fmt.Sprintf("The agent could not ask the server which environment it belongs in, because %s. %s",
			because(problem), nodeRequestOutcome(s, events, diagnose.BlameOn(fallback, s, events)))
		e.Remedy = problem.Remedy + " " + environmentRemedy(s)
		if link, lines := failureForRemovedFacts(events); link != "" {
			e.Text, e.Evidence = e.Text+" "+link, append(e.Evidence, lines...)
		}
	case diagnose.CachedCatalog:
		e.Title = "The agent applied its cached catalog"
		e.Text = fmt.Sprintf("It got no fresh catalog, because %s. Puppet's status describes only the old catalog, "+
			"so nothing deployed since then has reached this node.", because(problem))
		if fallback.Property == diagnose.Likely {
			e.Title = "The agent likely applied its cached catalog"
			e.Text = fmt.Sprintf("Its plugin sync failed, because %s. From Puppet 7 an agent then takes its cached catalog, "+
				"and does not say so at this log level. The run's report would settle it.", because(problem))
		}
		for _, earlier := range diagnose.OfType(events, diagnose.EventFallback) {
			if diagnose.BlameOn(earlier, s, events) == diagnose.Proven {
				problem = s.ProblemOf(earlier)
			}
		}
		e.Remedy = problem.Remedy + " To make such runs fail instead, set usecacheonfailure = false."
	case diagnose.ServerFailover:
		e.Title = "The agent failed over to a later server"
		e.Text = fmt.Sprintf("An earlier entry of server_list was passed over, because %s.", because(problem))
		if s.Compiler != "" {
			e.Text += fmt.Sprintf(" The agent used %s.", s.Compiler)
		}
		e.Remedy = problem.Remedy + " If that server is gone for good, take it out of server_list, or every run tries it first."
	case diagnose.EnvironmentMissing:
		e.Title = "The agent's environment is not on the server"
		e.Text = "The agent started in an environment that the server does not have, and carried on."
		if s.FallbackImpact == diagnose.ImpactWrongEnvironment {
			e.Text += fmt.Sprintf(" It applied a catalog from %s instead.", s.Environment)
		}
		e.Remedy = problem.Remedy
	}
	return e
}

// nodeRequestOutcome says what came of starting in the configured environment.
func nodeRequestOutcome(s *diagnose.Summary, events []diagnose.Event, blame diagnose.Blame) string {
	configured := "its configured environment"
	if len(s.Environments) > 0 {
		configured = s.Environments[0]
	}
	removed := names(diagnose.OfType(events, diagnose.EventPluginRemoved))
	switch {
	case s.PluginsRestored > 0:
		return fmt.Sprintf("It synced plugins against %s%s, and only then learnt that it belongs in %s.",
			configured, whichRemoved(removed), cmp.Or(s.Environment, "another"))
	case len(removed) > 0 && s.FallbackImpact == diagnose.ImpactNoFreshCatalog:
		return fmt.Sprintf("It synced plugins against %s%s, and then got no fresh catalog. "+
			"What was removed stays missing until a run reaches the right environment.", configured, whichRemoved(removed))
	case blame == diagnose.Proven:
		return fmt.Sprintf("It stayed in %s, and so lacked the plugins and facts of the environment that it belongs in. "+
			"That is likely why its catalog failed, and will until a run reaches the right environment.", configured)
	case blame == diagnose.Unrelated:
		return "The catalog then failed for a reason of its own."
	case s.FallbackImpact == diagnose.ImpactNoFreshCatalog:
		return "The run then got no fresh catalog."
	case s.FallbackImpact == diagnose.ImpactWrongEnvironment && len(s.SyncedEnvironments) > 1:
		return fmt.Sprintf("It applied a catalog from %s with the plugins and facts of %s.", s.Environment, configured)
	case len(s.SyncedEnvironments) > 1 && len(removed) > 0:
		return fmt.Sprintf("It synced plugins against %s%s, and had to restart in %s.", configured, whichRemoved(removed), s.Environment)
	case len(s.SyncedEnvironments) > 1:
		return fmt.Sprintf("It started in %s and had to restart in %s. No plugins were lost this time.", configured, s.Environment)
	case len(removed) > 0 && s.CatalogSource == "":
		return fmt.Sprintf("It synced plugins against %s%s. The log stops before it shows whether they came back.", configured, whichRemoved(removed))
	case len(removed) > 0:
		return fmt.Sprintf("It synced plugins against %s%s, and they did not come back in this run.", configured, whichRemoved(removed))
	case s.CatalogSource == "":
		return "The log stops before it shows what came of that."
	case s.FallbackImpact == diagnose.ImpactNone && !slices.Contains(s.Fallbacks, diagnose.EnvironmentMissing):
		return "No harm came of it: the server agreed with the environment that the agent started in."
	}
	return "It started in " + configured + "."
}

func whichRemoved(removed []string) string {
	if len(removed) == 0 {
		return ""
	}
	return ", which removed " + human.List(removed, 3)
}

// factPath is an external fact, a custom one, or a folder of them.
var factPath = regexp.MustCompile(`/(?:facts\.d|lib/facter)(?:/|$)`)

// failureForRemovedFacts ties a failed compile to the facts that the sync before it took away.
func failureForRemovedFacts(events []diagnose.Event) (link string, lines []uint32) {
	var removed []diagnose.Event
	for _, event := range events {
		switch {
		case event.Type == diagnose.EventPluginRemoved && factPath.MatchString(event.Subject):
			removed = append(removed, event)
		case event.Type == diagnose.EventEnvironmentSwitch:
			removed = nil // Another sync follows.
		case event.Type == diagnose.EventCatalogError && len(removed) > 0 && puppetmsg.CouldWantFact(event.Message):
			named := slices.DeleteFunc(slices.Clone(removed), func(fact diagnose.Event) bool { return !mentionsFact(event.Message, fact.Subject) })
			if len(named) > 0 {
				return fmt.Sprintf("The catalog then failed on a fact that this sync had just removed: the error names that of %s.",
					human.List(names(named), 3)), logLines(append(named[:1], event))
			}
			return fmt.Sprintf("The catalog then failed to compile, likely for want of a fact that this sync had just removed with %s.",
				human.List(names(removed), 3)), logLines(append(removed[:1], event))
		}
	}
	return "", nil
}

// mentionsFact reports whether an error has, as a word outside any path, the name of a fact's file.
func mentionsFact(message, file string) bool {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return slices.ContainsFunc(strings.Fields(message), func(word string) bool {
		return strings.Trim(strings.TrimPrefix(word, "$facts"), `'"[]$:,.!()`) == name
	})
}
