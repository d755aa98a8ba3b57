package diagnose

import (
	"cmp"
	"fmt"

	"github.com/runtrail/runtrail/internal/base/human"
)

// ExplainCompared explains a finding that the compared_findings view made of a
// run. detail is that view's, and holds the figures.
func ExplainCompared(kind Kind, detail string, s *Summary, events []Event) Explanation {
	e := Explanation{Kind: kind, Reason: detail, Evidence: []uint32{}}
	switch kind {
	case KindResourceCollapse:
		e.Title = "The catalog shrank to a fraction of what it was"
		e.Text = "Puppet no longer manages what dropped out, and reports no error for that."
		e.Remedy = "If that was not meant, compare the node's classes and facts with those of the earlier run: " +
			"likely a node block, a classifier rule or a Hiera level no longer matches."
	case KindFirstRunFailure:
		e.Title = "The node's first run failed on a Hiera key, and a later one worked"
		e.Text = "Likely a fact that the hierarchy uses was missing at boot, so that Hiera passed over the level with this key."
		if facts := names(ofType(events, EventFactError)); len(facts) > 0 {
			e.Text += fmt.Sprintf(" Facter had trouble with %s in this run.", human.List(facts, 3))
		}
		e.Remedy = "Make that fact available before the first run: write it to facts.d when the node is provisioned, " +
			"or start the agent after whatever supplies it. A fact's script gets none of a login shell's variables. " + lookupRemedy(s)
		e.Evidence = append(evidence(events, EventFactError), firstOf(evidence(events, EventCatalogError))...)
	case KindCohortFailure:
		e.Title = "The same error hits one group of nodes and spares the others"
		e.Text = "Likely code or data that was written for other nodes reaches these, or theirs is missing."
		e.Remedy = "Look at what the error names for a case that leaves this group out. If it comes and goes with no change of code, " +
			"one node's compile is likely leaking into the next: look for an include outside any class, or a function that keeps state. " +
			"Emptying the server's environment cache then helps only for a while."
		e.Evidence = firstOf(evidence(events, EventCatalogError))
	case KindChangesEveryRun:
		e.Title = "The same resource changes on every run"
		e.Text = "It never settles, so the node always reports changes and real ones go unseen."
		e.Remedy = "Give an exec a creates, unless or onlyif. Keep times and random values out of a file's content. " +
			"Otherwise look for a service or a second tool that undoes the change."
	case KindStaleCode:
		compiler := cmp.Or(s.Compiler, "the compiler")
		e.Title = "The catalog was compiled from code that had been replaced"
		e.Text = fmt.Sprintf("The catalog is fresh, but its code is not. Likely %s holds the environment in its cache, or the deploy did not reach it.", compiler)
		e.Remedy = fmt.Sprintf("Check the commit that is on disk on %s. %s", compiler, cacheRemedy(s))
	case KindStaleCatalog:
		e.Title = "The node looks green, but lives on its cached catalog"
		e.Text = "Nothing that was deployed since its last fresh catalog has reached it."
		e.Remedy = "If the node is not meant to stay frozen, take use_cached_catalog out of its settings."
		if len(s.Fallbacks) > 0 {
			e.Remedy = repair(s.Cause, s)
		}
		e.Evidence = firstOf(evidence(events, EventCatalogError))
	}
	return e
}
