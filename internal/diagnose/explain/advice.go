package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Advice is a [diagnose.Problem] in words.
type Advice struct {
	Title  string `json:"title"`
	Remedy string `json:"remedy"`
}

var causeTitles = map[puppetmsg.Cause]string{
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

// disputes are the problems of an environment that have words of their own, by a part of their message.
var disputes = map[string]Advice{
	"didn't stabilize": {"The server keeps naming another environment", classifierRemedy},
	"strict_environment_mode": {
		"The agent refuses the server's environment",
		"Make environment in the agent's puppet.conf the one that the classifier names, or turn strict_environment_mode off.",
	},
}

const otherTitle = "A run fails for another reason"

// Advise words a problem, with a remedy that suits the agent of an example run.
// found has the kinds of the problem's symptoms.
func Advise(p diagnose.Problem, found []diagnose.Kind, example *diagnose.Summary) Advice {
	if p.Cause == diagnose.KindSilent {
		return silences[p.Message]
	}
	for _, part := range slices.Sorted(maps.Keys(disputes)) {
		if p.Cause == puppetmsg.CauseEnvironment && strings.Contains(p.Message, part) {
			return disputes[part]
		}
	}
	return Advice{Title: problemTitle(p.Cause), Remedy: remedyFor(p, found, example)}
}

func problemTitle(cause string) string {
	return cmp.Or(causeTitles[cause], kindNamed(cause).problem, otherTitle)
}

// Titled lists the problems whose title holds the text, in any case. Each has a part of its message, or none if any will do.
func Titled(text string) (problems []diagnose.Problem) {
	add := func(cause, part, title string) {
		if strings.Contains(strings.ToLower(title), strings.ToLower(text)) {
			problems = append(problems, diagnose.Problem{Cause: cause, Message: part})
		}
	}
	for _, cause := range ProblemCauses {
		if cause != diagnose.KindSilent {
			add(cause, "", problemTitle(cause))
		}
	}
	for _, state := range slices.Sorted(maps.Keys(silences)) {
		add(diagnose.KindSilent, state, silences[state].Title)
	}
	for _, part := range slices.Sorted(maps.Keys(disputes)) {
		add(puppetmsg.CauseEnvironment, part, disputes[part].Title)
	}
	return problems
}

func remedyFor(p diagnose.Problem, found []diagnose.Kind, s *diagnose.Summary) string {
	switch p.Cause {
	case puppetmsg.CauseResource:
		return "The example run has the resource's own message, and the manifest that declares it."
	case puppetmsg.CauseFact:
		return factRemedy
	}
	if remedy := kindNamed(p.Cause).remedy; remedy != nil {
		return remedy(s)
	}
	if remedy := Compared(p.Cause, "", s, nil).Remedy; remedy != "" {
		return remedy
	}
	remedy := repair(p.Cause, s)
	switch {
	case slices.Contains(found, diagnose.KindFirstRunFailure):
		return Compared(diagnose.KindFirstRunFailure, "", s, nil).Remedy
	case slices.Contains(found, diagnose.KindCohortFailure):
		return remedy + " " + Compared(diagnose.KindCohortFailure, "", s, nil).Remedy
	case slices.Contains(found, diagnose.KindFallback) && slices.Contains(s.Fallbacks, diagnose.NodeDefinition) && p.Cause == s.Cause:
		return remedy + " " + environmentRemedy(s)
	}
	return remedy
}
