package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// kind is all the wording of a kind of finding. One that SQL finds needs only name, problem and compared.
type kind struct {
	name diagnose.Kind
	// problem is the title of a problem that is nothing but this finding. It is empty where an error always names the problem.
	problem string

	// compared explains what SQL found, and tailor, unless nil, suits that to the run.
	compared Explanation
	tailor   func(e *Explanation, s *diagnose.Summary, events []diagnose.Event)

	// own explains what a run shows alone, and remedy is then that of the problem.
	own    func(s *diagnose.Summary, events []diagnose.Event) []Explanation
	remedy func(example *diagnose.Summary) string
}

// kinds is in the order in which pages offer them.
var kinds = []kind{
	{name: diagnose.KindFallback, own: fallbacks},
	{name: diagnose.KindPluginChurn, problem: "Plugins are removed and downloaded again", own: churnWithinRun, remedy: churnRemedy},
	{name: diagnose.KindFlapping, problem: "The environment flaps", own: flappingWithinRun, remedy: flappingRemedy},
	{
		name: diagnose.KindStaleCatalog, problem: "The agent is held on its cached catalog",
		compared: Explanation{
			Title:  "The node looks green, but lives on its cached catalog",
			Text:   "Nothing that was deployed since its last fresh catalog has reached it.",
			Remedy: "If the node is not meant to stay frozen, take use_cached_catalog out of its settings.",
		},
		tailor: func(e *Explanation, s *diagnose.Summary, events []diagnose.Event) {
			if fallbacks := diagnose.OfType(events, diagnose.EventFallback); len(fallbacks) > 0 {
				e.Remedy = (&diagnose.Diagnosis{Summary: *s, Events: events}).Chief().Remedy
			}
			citeCatalogError(e, s, events)
		},
	},
	{
		name: "stale_code", problem: "A compiler serves code that has been replaced",
		compared: Explanation{Title: "The catalog was compiled from code that had been replaced"},
		tailor: func(e *Explanation, s *diagnose.Summary, _ []diagnose.Event) {
			compiler := cmp.Or(s.Compiler, "the compiler")
			e.Text = fmt.Sprintf("The catalog is fresh, but its code is not. Likely %s holds the environment in its cache, or the deploy did not reach it.", compiler)
			e.Remedy = fmt.Sprintf("Check the commit that is on disk on %s. %s", compiler, cacheRemedy(s))
		},
	},
	{name: diagnose.KindEmptyCatalog, problem: "The catalog is empty", own: emptyCatalog, remedy: emptyCatalogRemedy},
	{
		name: diagnose.KindResourceCollapse, problem: "The catalog shrank to a fraction",
		compared: Explanation{
			Title: "The catalog shrank to a fraction of what it was",
			Text:  "Puppet no longer manages what dropped out, and reports no error for that.",
			Remedy: "If that was not meant, compare the node's classes and facts with those of the earlier run: " +
				"likely a node block, a classifier rule or a Hiera level no longer matches.",
		},
	},
	{
		name: diagnose.KindCohortFailure,
		compared: Explanation{
			Title: "The same error hits one group of nodes and spares the others",
			Text:  "Likely code or data that was written for other nodes reaches these, or theirs is missing.",
			Remedy: "Look at what the error names for a case that leaves this group out. If it comes and goes with no change of code, " +
				"one node's compile is likely leaking into the next: look for an include outside any class, or a function that keeps state. " +
				"Emptying the server's environment cache then helps only for a while.",
		},
		tailor: citeCatalogError,
	},
	{
		name: diagnose.KindFirstRunFailure,
		compared: Explanation{
			Title: "The node's first run failed on a Hiera key, and a later one worked",
			Text:  "Likely a fact that the hierarchy uses was missing at boot, so that Hiera passed over the level with this key.",
			Remedy: "Make that fact available before the first run: write it to facts.d when the node is provisioned, " +
				"or start the agent after whatever supplies it. A fact's script gets none of a login shell's variables.",
		},
		tailor: func(e *Explanation, s *diagnose.Summary, events []diagnose.Event) {
			if facts := names(diagnose.OfType(events, diagnose.EventFactError)); len(facts) > 0 {
				e.Text += fmt.Sprintf(" Facter had trouble with %s in this run.", human.List(facts, 3))
			}
			e.Evidence = evidence(events, diagnose.EventFactError)
			citeCatalogError(e, s, events)
		},
	},
	{name: diagnose.KindFactError, own: factErrors},
	{
		name: diagnose.KindEmptyInterpolation, problem: "A variable in Hiera's hierarchy is empty",
		own: emptyVariables, remedy: remedyOfEmptyVariable,
		compared: Explanation{
			Title: "Hiera on the server found nothing in a variable",
			Text: "A hierarchy level with that variable is likely passed over, so that common data answers. " +
				"Each of the server's workers says so only once, so other nodes can lack it too, and this one keeps the finding until something shows that it is mended.",
			Remedy: emptyVariableRemedy + warnAgain,
		},
	},
	{
		name: diagnose.KindChangesEveryRun, problem: "A resource changes on every run",
		compared: Explanation{
			Title: "The same resource changes on every run",
			Text:  "It never settles, so the node always reports changes and real ones go unseen.",
			Remedy: "Give an exec a creates, unless or onlyif. Keep times and random values out of a file's content. " +
				"Otherwise look for a service or a second tool that undoes the change.",
		},
	},
	{
		name: "missed_refresh", problem: "A resource missed its refresh",
		compared: Explanation{
			Title: "A refresh failed or was skipped, and Puppet does not try it again",
			Text:  "The change is on disk, so later runs are green. But the service runs its old configuration, or the command has not run.",
			Remedy: "Mend what failed, and have Puppet refresh the resource, or stop the service so that the next run starts it. " +
				"Reports do not show a restart by hand: after one, accept this problem for the node, or it ends in a week.",
		},
	},
	{
		name: "certificate_expiring", problem: "A certificate or a revocation list is about to expire",
		compared: Explanation{
			Title: "A certificate or a revocation list of the node is about to expire",
			Text:  "From then on the agent cannot reach the server, and sends no report either.",
			Remedy: "For the node's own, run `puppetserver ca clean --certname NODE` on the CA and `puppet ssl clean` on the node, and sign its new request. " +
				"Puppet 8 agents renew theirs if the CA has allow-auto-renewal. " +
				"For the CA's certificate or list, renew it on the CA if that is due too. Then delete the node's copy, certs/ca.pem or crl.pem in its ssldir, so that it fetches the new one.",
		},
	},
	{name: diagnose.KindSilent}, // Its advice goes by the agent's state: see silences.
}

// Kinds lists every kind of finding.
var Kinds = func() (names []diagnose.Kind) {
	for _, k := range kinds {
		names = append(names, k.name)
	}
	return names
}()

// ProblemCauses lists what a problem's cause can be.
var ProblemCauses = slices.Concat(puppetmsg.Causes, Kinds)

// kindNamed returns the zero kind for an error's cause, and for a kind of a later release.
func kindNamed(name diagnose.Kind) kind {
	if i := slices.Index(Kinds, name); i >= 0 {
		return kinds[i]
	}
	return kind{}
}

func citeCatalogError(e *Explanation, _ *diagnose.Summary, events []diagnose.Event) {
	e.Evidence = append(e.Evidence, firstOf(evidence(events, diagnose.EventCatalogError))...)
}
