package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

func classifierRemedy() string { return reasons.Named("environment_unstable").Remedy }

// because words the reason of a fallback as the end of a sentence.
func because(p diagnose.Problem) string {
	title := titleOfError(p)
	if first, _, _ := strings.Cut(title, " "); slices.Contains([]string{"Puppet", "PuppetDB", "Hiera", "Facter"}, first) {
		return title
	}
	return strings.ToLower(title[:1]) + title[1:]
}

// cacheRemedy says how to make a server read an environment's code again.
func cacheRemedy(s *diagnose.Summary) string {
	if diagnose.ParseVersion(s.PuppetVersion).Before(diagnose.Version{4, 0, 0}) {
		return "Restart the server to empty its environment cache, and lower environment_timeout."
	}
	return "Flush its environment cache after each deploy (DELETE /puppet-admin-api/v1/environment-cache), or lower environment_timeout."
}

// environmentRemedy says how to make this agent start in the right environment.
func environmentRemedy(s *diagnose.Summary) string {
	if len(s.Environments) == 1 && s.CatalogSource == diagnose.FromServer && !slices.Contains(s.Fallbacks, diagnose.EnvironmentMissing) {
		return "The agent already starts in the right environment, so the warning is all that it costs."
	}
	right := "<its environment>"
	if s.CatalogSource == diagnose.FromServer && s.Environment != "" {
		right = s.Environment
	}
	remedy := fmt.Sprintf("Set environment = %s under [agent] in puppet.conf, so that the first sync is against the right one.", right)

	switch agent := diagnose.ParseVersion(s.PuppetVersion); {
	case agent.RemembersEnvironment():
		return remedy + " Or leave use_last_environment at its default, true: the agent then starts where its last run ended."
	case agent.Known():
		return remedy + " Or upgrade agent and server to 6.26, 7.14 or later, which start where the last run ended."
	}
	return remedy + " Agents from 6.26 and 7.14 start where the last run ended, unless use_last_environment is false."
}
