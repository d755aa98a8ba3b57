package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

// Advice is a [diagnose.Problem] in words.
type Advice struct {
	Title  string `json:"title"`
	Remedy string `json:"remedy"`
}

// causeTitles are for an error whose reason is not known.
var causeTitles = map[puppetmsg.Cause]string{
	puppetmsg.CauseForbidden:   "The server refuses a request",
	puppetmsg.CauseCertificate: "A certificate or the TLS handshake fails",
	puppetmsg.CauseDNS:         "The server's name does not resolve",
	puppetmsg.CauseConnection:  "A server cannot be reached",
	puppetmsg.CauseTimeout:     "Requests time out",
	puppetmsg.CauseENC:         "The node classifier fails",
	puppetmsg.CauseEnvironment: "The server lacks an environment",
	puppetmsg.CauseCompile:     "The catalog does not compile",
	puppetmsg.CauseHieraKey:    "A Hiera key has no value",
	puppetmsg.CauseTemplate:    "A template is missing or broken",
	puppetmsg.CauseFact:        "A fact fails",
	puppetmsg.CauseResource:    "A resource fails",
}

// silences is keyed by the agent_state of the nodes view.
var silences = map[string]Advice{
	"disabled": {"The agent is disabled", "If its reason no longer holds, run `puppet agent --enable` on the node."},
	"stuck": {"A run holds the agent's lock and does not end", "Look on the node for what the run is waiting for, and end it. " +
		"If no run is there, remove agent_catalog_run.lock. The runtimeout setting ends such runs."},
	"stopped": {"The host is up, and its agent does not run", "Start the puppet service on the node, or repair its timer or cron job. " +
		"If it does run, give its log to `runtrail check`, which says why it stops before it makes a report: a certificate, for one."},
	"host_down": {"The host is down or cut off", "Its shipper has stopped too, so check the host and its network. If it is gone for good, retire the node."},
	"unknown": {"The node has stopped reporting", "Check that the host is up and its agent runs. If it is gone for good, retire the node. " +
		"With a shipper on the node, Runtrail can tell which."},
}

const otherTitle = "Puppet reports an error"

// Reasons lists what a problem's reason can be.
func Reasons() []string {
	names := []string{reasons.Unknown}
	for _, reason := range reasons.All() {
		names = append(names, reason.Name)
	}
	return append(names, Kinds...)
}

// Title names a problem.
func Title(p diagnose.Problem) string {
	if p.Cause == diagnose.KindSilent {
		return silences[p.Message].Title
	}
	return cmp.Or(kindNamed(p.Cause).problem, titleOfError(p))
}

func titleOfError(p diagnose.Problem) string {
	if reason := reasons.Named(p.Reason); reason != nil {
		return reason.Title
	}
	return cmp.Or(causeTitles[p.Cause], otherTitle)
}

// Remedy says what to do about a problem that a run shows, in a way that suits its agent.
func Remedy(p diagnose.Problem, s *diagnose.Summary) string {
	switch k := kindNamed(p.Cause); {
	case p.Cause == diagnose.KindSilent:
		return cmp.Or(silences[p.Message], silences["unknown"]).Remedy
	case k.remedy != nil:
		return k.remedy(s)
	case k.name != "":
		return Compared(p.Cause, "", s, nil).Remedy
	case p.Remedy == "": // Only its reason and its message are at hand.
		return s.ProblemOf(diagnose.Event{Reason: p.Reason, Message: p.Message}).Remedy
	case slices.Contains(s.Fallbacks, diagnose.NodeDefinition) && p.Cause == s.Cause:
		return p.Remedy + " " + environmentRemedy(s)
	}
	return p.Remedy
}

// Advise words a problem as it is stored with an example run. found has the kinds of all its symptoms.
func Advise(p diagnose.Problem, found []diagnose.Kind, example *diagnose.Summary) Advice {
	a := Advice{Title(p), p.Remedy}
	if a.Remedy == "" {
		a.Remedy = Remedy(p, example)
	}
	for _, kind := range []diagnose.Kind{diagnose.KindFirstRunFailure, diagnose.KindCohortFailure} {
		if slices.Contains(found, kind) && p.Cause != kind {
			a.Remedy += " " + kindNamed(kind).compared.Remedy
		}
	}
	return a
}

// Titled lists the problems whose title holds the text, in any case. Each has its reason or else its cause, and a silence its message.
func Titled(text string) (problems []diagnose.Problem) {
	add := func(p diagnose.Problem) {
		if strings.Contains(strings.ToLower(Title(p)), strings.ToLower(text)) {
			problems = append(problems, p)
		}
	}
	for _, reason := range reasons.All() {
		add(diagnose.Problem{Reason: reason.Name})
	}
	for _, cause := range ProblemCauses {
		add(diagnose.Problem{Cause: cause})
	}
	for _, state := range slices.Sorted(maps.Keys(silences)) {
		add(diagnose.Problem{Cause: diagnose.KindSilent, Message: state})
	}
	return problems
}
