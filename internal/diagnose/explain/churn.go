package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
)

func churnWithinRun(s *diagnose.Summary, events []diagnose.Event) []Explanation {
	e := Explanation{
		Kind:   diagnose.KindPluginChurn,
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
		if diagnose.ParseVersion(s.PuppetVersion).ChecksEnvironment() {
			e.Text += " Likely the previous run used --environment or failed early, which makes the agent forget where it belongs."
		}
	}
	if diagnose.Revisits(s.SyncedEnvironments) {
		e.Remedy = classifierRemedy()
	}
	e.Evidence = slices.Concat(
		firstOf(evidence(events, diagnose.EventPluginRemoved, diagnose.EventPluginOverwritten)),
		evidence(events, diagnose.EventEnvironmentSwitch),
		lastOf(evidence(events, diagnose.EventPluginAdded, diagnose.EventPluginOverwritten)))
	slices.Sort(e.Evidence)
	return []Explanation{e}
}

func churnRemedy(s *diagnose.Summary) string {
	if s.PluginsRestored == 0 {
		return ChurnAcrossRuns(s, 0, nil).Remedy
	}
	return environmentRemedy(s)
}

// ChurnAcrossRuns explains plugins that one run took away and a later one put back.
func ChurnAcrossRuns(s *diagnose.Summary, restored uint64, seconds *float64) Explanation {
	e := Explanation{
		Kind:  diagnose.KindPluginChurn,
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

// Flapping explains a path of environments, taken within one run or across several.
func Flapping(s *diagnose.Summary, path []string, acrossRuns bool) Explanation {
	e := Explanation{Kind: diagnose.KindFlapping, Title: "The environment flapped: " + strings.Join(path, " → "), Remedy: classifierRemedy()}
	switch {
	case acrossRuns:
		e.Text = "Run after run, the node returns to environments that it had left, and applies different code each time."
	case diagnose.Revisits(s.SyncedEnvironments):
		e.Text = "Each time the agent asked for a catalog, the server named another environment."
	default:
		e.Text = "The run began in another environment than the last one ended in, and had to restart to get back."
		e.Remedy = environmentRemedy(s)
	}
	return e
}

func flappingWithinRun(s *diagnose.Summary, events []diagnose.Event) []Explanation {
	e := Flapping(s, s.SyncedEnvironments, false)
	e.Evidence = evidence(events, diagnose.EventEnvironmentSwitch)
	return []Explanation{e}
}

func flappingRemedy(s *diagnose.Summary) string {
	return Flapping(s, nil, len(s.SyncedEnvironments) < 2).Remedy
}
