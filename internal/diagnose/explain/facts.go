package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/hiera"
)

// factErrors explains each fact once, though a restart makes Facter fail again.
func factErrors(s *diagnose.Summary, events []diagnose.Event) (explanations []Explanation) {
	explained := map[string]bool{}
	for _, event := range diagnose.OfType(events, diagnose.EventFactError) {
		if explained[event.Subject] {
			continue
		}
		explained[event.Subject] = true
		problem := s.ProblemOf(event)
		explanations = append(explanations, Explanation{
			Kind:  diagnose.KindFactError,
			Title: "Facter had trouble with " + path.Base(event.Subject),
			Text: "Facter leaves out a fact that fails, and the run goes on. Likely this one was missing: " +
				"code that reads it then gets undef, and a Hiera level that is named after it is passed over.",
			Reason: event.Message, ReasonName: problem.Reason, Remedy: problem.Remedy, Evidence: logLines([]diagnose.Event{event}),
		})
	}
	return explanations
}

const emptyVariableRemedy = "Correct the variable's name in hiera.yaml, or make sure that the node has that fact."

const warnAgain = " Then run `systemctl reload puppetserver` on each compiler, so that it warns again: of this node, or of the next that lacks it."

func remedyOfEmptyVariable(s *diagnose.Summary) string {
	if s.CatalogSource == diagnose.FromLocal || slices.Contains(s.Findings, diagnose.KindEmptyInterpolation) {
		return emptyVariableRemedy
	}
	return emptyVariableRemedy + warnAgain
}

func emptyVariables(_ *diagnose.Summary, events []diagnose.Event) []Explanation {
	warnings := diagnose.OfType(events, diagnose.EventEmptyVariable)
	var variables []string
	for _, event := range warnings {
		if !slices.Contains(variables, event.Subject) {
			variables = append(variables, event.Subject)
		}
	}
	return []Explanation{{
		Kind:  diagnose.KindEmptyInterpolation,
		Title: "Hiera found nothing in " + human.List(variables, 3),
		Text: "Hiera puts in an empty string and carries on. A hierarchy level with that variable is likely passed over, so that common data answers. " +
			"Before Puppet 8, a template that looks up such a variable logs the same line.",
		Remedy:   emptyVariableRemedy + " `puppet lookup KEY --explain | runtrail check -` shows which level it is.",
		Evidence: logLines(warnings),
	}}
}

// Lookup explains each hierarchy level that had an empty variable.
func Lookup(lookup hiera.Lookup) []Explanation {
	explanations := []Explanation{}
	for _, location := range lookup.Locations {
		if len(location.Empty) == 0 {
			continue
		}
		variables := human.List(location.Empty, len(location.Empty))
		if location.Ambiguous {
			variables = "Either " + strings.Join(location.Empty, " or ")
		}
		e := Explanation{
			Kind:     diagnose.KindEmptyInterpolation,
			Title:    fmt.Sprintf("%s came out empty in the level %q", variables, location.Level),
			Text:     fmt.Sprintf("%s became %s. %s", location.Template, location.Path, answeredInstead(lookup, location)),
			Remedy:   emptyVariableRemedy + " If it has, give puppet lookup the node's full facts with --facts: those that it finds by itself may be old or missing.",
			Evidence: []uint32{},
		}
		if slices.ContainsFunc(location.Empty, func(name string) bool { return strings.Contains(name, "trusted") }) {
			e.Remedy = "puppet lookup takes trusted data from stored facts, not from the node's certificate, so real runs may well be right. " +
				"Look again with the facts in PuppetDB, or with --facts and a file that has clientcert and trusted. " +
				"If it is still empty, check the name in hiera.yaml and the extensions of the node's certificate."
		}
		explanations = append(explanations, e)
	}
	return explanations
}

func answeredInstead(lookup hiera.Lookup, location hiera.Location) string {
	answers := lookup.AnsweredBy()
	switch {
	case location.Found:
		return "That file exists and answered, though it is likely not the one that was meant."
	case len(answers) == 0:
		return "Hiera passed over it, and the output shows no other file that answered."
	}
	return fmt.Sprintf("Hiera passed over it, and %s came from %s instead.", lookup.Key, human.List(answers, 3))
}
