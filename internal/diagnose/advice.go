package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Advice is a [Problem] in words.
type Advice struct {
	Title  string `json:"title"`
	Remedy string `json:"remedy"`
}

var problemTitles = map[string]string{
	puppetmsg.CauseForbidden:   "The server refuses a request",
	puppetmsg.CauseCertificate: "A certificate or the TLS handshake fails",
	puppetmsg.CauseDNS:         "The server's name does not resolve",
	puppetmsg.CauseConnection:  "A server cannot be reached",
	puppetmsg.CauseTimeout:     "Requests time out",
	puppetmsg.CauseENC:         "The node classifier fails",
	puppetmsg.CauseEnvironment: "The server lacks an environment",
	puppetmsg.CauseCompile:     "The code does not compile",
	puppetmsg.CauseHieraKey:    "A Hiera key has no value",
	puppetmsg.CauseTemplate:    "A template is missing or broken",
	puppetmsg.CauseFact:        "A fact fails",
	puppetmsg.CauseResource:    "A resource fails",
	KindPluginChurn:            "Plugins are removed and downloaded again",
	KindFlapping:               "The environment flaps",
	KindEmptyCatalog:           "The catalog is empty",
	KindEmptyInterpolation:     "A variable in Hiera's hierarchy is empty",
	KindResourceCollapse:       "The catalog shrank to a fraction",
	KindChangesEveryRun:        "A resource changes on every run",
	KindStaleCode:              "A compiler serves code that has been replaced",
	KindStaleCatalog:           "The agent is held on its cached catalog",
}

// silences is keyed by the agent_state of the nodes view.
var silences = map[string]Advice{
	"disabled": {"The agent is disabled", "If its reason no longer holds, run puppet agent --enable on the node."},
	"stuck": {"A run holds the agent's lock and does not end", "Look on the node for what the run is waiting for, and end it. " +
		"If no run is there, remove agent_catalog_run.lock. The runtimeout setting ends such runs."},
	"stopped": {"The host is up, and its agent does not run", "Start the puppet service on the node, or repair its timer or cron job. " +
		"If it does run, its log says why it stops before it makes a report: a certificate, for one."},
	"host_down": {"The host is down or cut off", "Its shipper has stopped too, so check the host and its network. If it is gone for good, retire the node."},
	"unknown": {"The node has stopped reporting", "Check that the host is up and its agent runs. If it is gone for good, retire the node. " +
		"With a shipper on the node, Runtrail can tell which."},
}

// Advise words a problem, with a remedy that suits the agent of an example run.
// kinds are those of the problem's symptoms.
func Advise(p Problem, kinds []Kind, example *Summary) Advice {
	if p.Cause == KindSilent {
		return silences[p.Message]
	}
	if p.Cause == puppetmsg.CauseEnvironment && strings.Contains(p.Message, "didn't stabilize") {
		return Advice{"The server keeps naming another environment", classifierRemedy}
	}
	if p.Cause == puppetmsg.CauseEnvironment && strings.Contains(p.Message, "strict_environment_mode") {
		return Advice{
			"The agent refuses the server's environment",
			"Make environment in the agent's puppet.conf the one that the classifier names, or turn strict_environment_mode off.",
		}
	}
	return Advice{Title: cmp.Or(problemTitles[p.Cause], "A run fails for another reason"), Remedy: remedyFor(p, kinds, example)}
}

// CausesTitled lists the causes whose usual title holds the text, in any case.
func CausesTitled(text string) (causes []string) {
	for _, cause := range slices.Sorted(maps.Keys(problemTitles)) {
		if strings.Contains(strings.ToLower(problemTitles[cause]), strings.ToLower(text)) {
			causes = append(causes, cause)
		}
	}
	return causes
}

// InFull returns a run's own words for the problem, if its message has lost numbers from them.
func (p Problem) InFull(example *Summary) string {
	if masked := signature(example.Certname, example.CauseMessage); strings.Contains(masked, "<n>") && strings.HasSuffix(p.Message, masked) {
		return example.CauseMessage
	}
	return ""
}

func remedyFor(p Problem, kinds []Kind, s *Summary) string {
	switch p.Cause {
	case puppetmsg.CauseResource:
		return "The example run has the resource's own message, and the manifest that declares it."
	case puppetmsg.CauseFact:
		return factRemedy
	case KindEmptyInterpolation:
		return emptyVariableRemedy
	case KindEmptyCatalog:
		return explainEmptyCatalog(s).Remedy
	case KindFlapping:
		return ExplainFlapping(s, nil, len(s.SyncedEnvironments) < 2).Remedy
	case KindPluginChurn:
		if s.PluginsRestored == 0 {
			return ExplainChurnAcrossRuns(s, 0, nil).Remedy
		}
		return environmentRemedy(s)
	}
	if remedy := ExplainCompared(p.Cause, "", s, nil).Remedy; remedy != "" {
		return remedy
	}
	remedy := repair(p.Cause, s)
	switch {
	case slices.Contains(kinds, KindFirstRunFailure):
		return ExplainCompared(KindFirstRunFailure, "", s, nil).Remedy
	case slices.Contains(kinds, KindCohortFailure):
		return remedy + " " + ExplainCompared(KindCohortFailure, "", s, nil).Remedy
	case slices.Contains(kinds, KindFallback) && slices.Contains(s.Fallbacks, NodeDefinition) && p.Cause == s.Cause:
		return remedy + " " + environmentRemedy(s)
	}
	return remedy
}
