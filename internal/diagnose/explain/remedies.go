package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

const classifierRemedy = "Make the classifier give this node one answer. Look for compilers or classifier replicas that disagree, " +
	"and for rules that depend on a fact which only some environments supply."

var causeWords = map[puppetmsg.Cause]string{
	puppetmsg.CauseForbidden:   "the request was refused (403)",
	puppetmsg.CauseCertificate: "the TLS handshake or a certificate failed",
	puppetmsg.CauseDNS:         "the server's name did not resolve",
	puppetmsg.CauseConnection:  "the server could not be reached",
	puppetmsg.CauseTimeout:     "the request timed out",
	puppetmsg.CauseENC:         "the node classifier failed",
	puppetmsg.CauseEnvironment: "the server lacks or refused the environment",
	puppetmsg.CauseCompile:     "the code did not compile",
	puppetmsg.CauseHieraKey:    "a Hiera key has no value",
	puppetmsg.CauseTemplate:    "a template is missing or broken",
}

func causeInWords(cause puppetmsg.Cause) string {
	return cmp.Or(causeWords[cause], "a request to the server failed")
}

// repair says where to look for a cause.
func repair(cause puppetmsg.Cause, s *diagnose.Summary) string {
	switch cause {
	case puppetmsg.CauseForbidden:
		if puppetmsg.IsFromProxy(s.CauseMessage) {
			return "Likely a proxy refused it. Name the server in no_proxy, or let the proxy connect to its port."
		}
		if diagnose.ParseVersion(s.PuppetVersion).Before(diagnose.Version{4, 0, 0}) {
			return "In the server's auth.conf, let each node read its own /node/<certname> and /catalog/<certname>."
		}
		return "In Puppet Server's auth.conf, let this node make the refused request; " +
			`the stock rule for /puppet/v3/node/<certname> is "puppetlabs node".`
	case puppetmsg.CauseCertificate:
		return "Check that the node's certificate is signed and neither revoked nor expired, " +
			"that the clocks agree, and that the server's certificate has the name that the agent uses."
	case puppetmsg.CauseDNS:
		return "Check the server setting in puppet.conf, and the node's resolver."
	case puppetmsg.CauseConnection:
		return "Check that Puppet Server is up, and the load balancer and firewall on the way to it."
	case puppetmsg.CauseTimeout:
		return "Look for a slow classifier or an overloaded server."
	case puppetmsg.CauseENC:
		return "Repair the classifier: run it on the server with this node's name to see its error."
	case puppetmsg.CauseEnvironment:
		return "Deploy that environment, or stop naming it in puppet.conf and in the classifier."
	case puppetmsg.CauseCompile, puppetmsg.CauseTemplate:
		return "Fix the code that the error names."
	case puppetmsg.CauseHieraKey:
		return "Add the key, or check the facts that choose this node's Hiera files. " + lookupRemedy(s)
	}
	return "The server's log has the details of the failed request."
}

// cacheRemedy says how to make a server read an environment's code again.
func cacheRemedy(s *diagnose.Summary) string {
	if diagnose.ParseVersion(s.PuppetVersion).Before(diagnose.Version{4, 0, 0}) {
		return "Restart the server to empty its environment cache, and lower environment_timeout."
	}
	return "Flush its environment cache after each deploy (DELETE /puppet-admin-api/v1/environment-cache), or lower environment_timeout."
}

// lookupRemedy says how to see the way that Hiera takes for a key.
func lookupRemedy(s *diagnose.Summary) string {
	if diagnose.ParseVersion(s.PuppetVersion).Before(diagnose.Version{4, 9, 0}) {
		return "hiera --debug on the server shows which files are tried."
	}
	return "Pipe puppet lookup KEY --node NODE --explain into runtrail check - to see which variable is empty."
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
