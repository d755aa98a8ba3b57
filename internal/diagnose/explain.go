package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/human"
)

// Explanation is a finding in words.
type Explanation struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	Text  string `json:"text"`
	// Reason is Puppet's own error, where there is one.
	Reason string `json:"reason,omitempty"`
	Remedy string `json:"remedy"`
	// Evidence holds numbers of log lines, counting from 1.
	Evidence []uint32 `json:"evidence"`
}

// Explain puts a run's own findings into words. It needs nothing but what the
// runs and run_events views hold.
func Explain(s *Summary, events []Event) []Explanation {
	explanations := []Explanation{}
	for _, kind := range s.Findings {
		switch kind {
		case KindFallback:
			for _, event := range events {
				if event.Type == EventFallback {
					explanations = append(explanations, explainFallback(s, event, events))
				}
			}
		case KindPluginChurn:
			explanations = append(explanations, explainChurn(s, events))
		case KindFlapping:
			flapping := ExplainFlapping(s, s.SyncedEnvironments, false)
			flapping.Evidence = evidence(events, EventEnvironmentSwitch)
			explanations = append(explanations, flapping)
		case KindEmptyCatalog:
			explanations = append(explanations, explainEmptyCatalog(s))
		}
	}
	return explanations
}

func explainFallback(s *Summary, fallback Event, events []Event) Explanation {
	e := Explanation{Kind: KindFallback, Reason: fallback.Message, Evidence: []uint32{}}
	if fallback.LogLine > 0 {
		e.Evidence = append(e.Evidence, fallback.LogLine)
	}
	switch fallback.Subject {
	case NodeDefinition:
		e.Title = "The node request failed, and the agent carried on"
		e.Text = fmt.Sprintf("The agent could not ask the server which environment it belongs in, because %s. %s",
			causeInWords(fallback.Cause), nodeRequestOutcome(s, events))
		e.Remedy = repair(fallback.Cause, s) + " " + environmentRemedy(s)
	case CachedCatalog:
		e.Title = "The agent applied its cached catalog"
		e.Text = fmt.Sprintf("It got no fresh catalog, because %s. Puppet's status describes only the old catalog, "+
			"so nothing deployed since then has reached this node.", causeInWords(fallback.Cause))
		e.Remedy = repair(fallback.Cause, s) + " To make such runs fail instead, set usecacheonfailure = false."
	case ServerFailover:
		e.Title = "The agent failed over to a later server"
		e.Text = fmt.Sprintf("An earlier entry of server_list was passed over, because %s.", causeInWords(fallback.Cause))
		if s.Compiler != "" {
			e.Text += fmt.Sprintf(" The agent used %s.", s.Compiler)
		}
		e.Remedy = "Bring that server back, or take it out of server_list. Until then every run tries it first."
	case EnvironmentMissing:
		e.Title = "The agent's environment is not on the server"
		e.Text = "The agent started in an environment that the server does not have, and carried on."
		if s.FallbackImpact == ImpactWrongEnvironment {
			e.Text += fmt.Sprintf(" It applied a catalog from %s instead.", s.Environment)
		}
		e.Remedy = repair(fallback.Cause, s)
	}
	return e
}

// nodeRequestOutcome says what came of starting in the configured environment.
func nodeRequestOutcome(s *Summary, events []Event) string {
	configured := "its configured environment"
	if len(s.Environments) > 0 {
		configured = s.Environments[0]
	}
	removed := subjects(events, EventPluginRemoved)
	switch {
	case s.PluginsRestored > 0:
		return fmt.Sprintf("It synced plugins against %s, and only then learnt that it belongs in %s.",
			configured, cmp.Or(s.Environment, "another"))
	case len(removed) > 0 && s.CatalogSource != FromServer:
		return fmt.Sprintf("It synced plugins against %s, which removed %s, and then got no fresh catalog. "+
			"Those plugins stay missing until a run reaches the right environment.", configured, human.List(removed, 3))
	case s.FallbackImpact == ImpactNoFreshCatalog:
		return "The run then got no fresh catalog."
	case len(s.SyncedEnvironments) > 1:
		return fmt.Sprintf("It started in %s and had to restart in %s. No plugins were lost this time.", configured, s.Environment)
	case s.FallbackImpact == ImpactNone:
		return "No harm came of it: the server agreed with the environment that the agent started in."
	}
	return "It started in " + configured + "."
}

func explainChurn(s *Summary, events []Event) Explanation {
	e := Explanation{
		Kind:   KindPluginChurn,
		Title:  human.Count(s.PluginsRestored, "plugin") + " removed and downloaded again",
		Remedy: environmentRemedy(s),
	}
	if s.PluginsRemoved == 0 {
		e.Title = human.Count(s.PluginsRestored, "plugin") + " overwritten and downloaded again"
	}
	e.Text = "One sync undid what an earlier one in the same run had done."
	if synced := s.SyncedEnvironments; len(synced) > 1 {
		e.Text = fmt.Sprintf("The sync against %s took away what the sync against %s then put back.", synced[len(synced)-2], synced[len(synced)-1])
	}
	if s.ChurnSeconds != nil {
		e.Text += " That cost " + human.Seconds(*s.ChurnSeconds)
		if s.DurationSeconds != nil {
			e.Text += " of a run of " + human.Seconds(*s.DurationSeconds)
		}
		e.Text += "."
	}
	if len(s.Fallbacks) == 0 && len(s.SyncedEnvironments) == 2 {
		e.Text += " Puppet gave no warning."
		if parseVersion(s.PuppetVersion).checksEnvironment() {
			e.Text += " Likely the previous run used --environment or failed early, which makes the agent forget where it belongs."
		}
	}
	if revisits(s.SyncedEnvironments) {
		e.Remedy = classifierRemedy
	}
	e.Evidence = slices.Concat(
		firstOf(evidence(events, EventPluginRemoved, EventPluginOverwritten)),
		evidence(events, EventEnvironmentSwitch),
		lastOf(evidence(events, EventPluginAdded, EventPluginOverwritten)))
	slices.Sort(e.Evidence)
	return e
}

// ExplainChurnAcrossRuns explains plugins that one run took away and a later one put back.
func ExplainChurnAcrossRuns(s *Summary, restored uint64, seconds *float64) Explanation {
	e := Explanation{
		Kind:  KindPluginChurn,
		Title: "Plugins removed here were downloaded again by a later run",
		Text:  "The node was without them in between.",
		Remedy: "Find out why the run that removed them was in another environment: its fallback, or the node's flapping, says. " +
			"Setting environment under [agent] in puppet.conf keeps a failed node request from removing plugins.",
	}
	if restored > 0 {
		e.Title = human.Count(restored, "plugin") + " that an earlier run removed came back"
		if s.PluginsRestored > 0 {
			e.Title = "Plugins that an earlier run removed came back too"
		}
	}
	if seconds != nil {
		e.Text += " In all, this run spent " + human.Seconds(*seconds) + " on churn."
	}
	return e
}

// ExplainFlapping explains a path of environments, taken within one run or across several.
func ExplainFlapping(s *Summary, path []string, acrossRuns bool) Explanation {
	e := Explanation{Kind: KindFlapping, Title: "The environment flapped: " + strings.Join(path, " → "), Remedy: classifierRemedy}
	switch {
	case acrossRuns:
		e.Text = "Run after run, the node returns to environments that it had left, and applies different code each time."
	case revisits(s.SyncedEnvironments):
		e.Text = "Each time the agent asked for a catalog, the server named another environment."
	default:
		e.Text = "The run began in another environment than the last one ended in, and had to restart to get back."
		e.Remedy = environmentRemedy(s)
	}
	return e
}

func explainEmptyCatalog(s *Summary) Explanation {
	return Explanation{
		Kind:  KindEmptyCatalog,
		Title: "The catalog was empty",
		Text:  "It held only the resources that the agent adds itself, so Puppet manages nothing on this node.",
		Remedy: fmt.Sprintf("Check that %s has its code, and that a node block or the classifier gives this node classes. "+
			"If the code is right, the server is likely serving an older copy: flush its environment cache, or lower environment_timeout.",
			cmp.Or(s.Environment, "the environment")),
		Evidence: []uint32{},
	}
}

func evidence(events []Event, types ...EventType) []uint32 {
	lines := []uint32{}
	for _, event := range events {
		if event.LogLine > 0 && slices.Contains(types, event.Type) {
			lines = append(lines, event.LogLine)
		}
	}
	return lines
}

// subjects returns the last part of the path of each event of a type.
func subjects(events []Event, eventType EventType) (names []string) {
	for _, event := range events {
		if event.Type == eventType {
			names = append(names, event.Subject[strings.LastIndexByte(event.Subject, '/')+1:])
		}
	}
	return names
}

func firstOf(lines []uint32) []uint32 { return lines[:min(1, len(lines))] }
func lastOf(lines []uint32) []uint32  { return lines[max(0, len(lines)-1):] }

// WithoutRepeatedRemedies blanks a remedy that an earlier explanation has given.
func WithoutRepeatedRemedies(explanations []Explanation) []Explanation {
	explanations = slices.Clone(explanations)
	given := ""
	for i, e := range explanations {
		if strings.Contains(given, e.Remedy) {
			explanations[i].Remedy = ""
		}
		given += e.Remedy
	}
	return explanations
}
