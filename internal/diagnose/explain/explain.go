// Package explain has the wording of findings: their kinds, explanations and remedies, and a run's timeline.
package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose"
)

// Explanation is a finding in words.
type Explanation struct {
	Kind  diagnose.Kind `json:"kind"`
	Title string        `json:"title"`
	Text  string        `json:"text"`
	// Reason is Puppet's own error, where there is one, and ReasonName that error's reason.
	Reason     string `json:"reason,omitempty"`
	ReasonName string `json:"reason_name,omitempty"`
	Remedy     string `json:"remedy"`
	// Evidence holds numbers of log lines, counting from 1.
	Evidence []uint32 `json:"evidence"`
}

// Run puts a run's own findings into words. It needs nothing but what the
// runs and run_events views hold.
func Run(s *diagnose.Summary, events []diagnose.Event) []Explanation {
	explanations := []Explanation{}
	for _, name := range s.Findings {
		if own := kindNamed(name).own; own != nil {
			explanations = append(explanations, own(s, events)...)
		}
	}
	return explanations
}

// Compared explains a finding that SQL made of a run, and has no title for a kind
// that is explained otherwise. detail is the query's, and holds the figures.
func Compared(name diagnose.Kind, detail string, s *diagnose.Summary, events []diagnose.Event) Explanation {
	k := kindNamed(name)
	e := k.compared
	e.Kind, e.Reason, e.Evidence = name, detail, []uint32{}
	if k.tailor != nil {
		k.tailor(&e, s, events)
	}
	return e
}

// Repeated explains what the runs of one file show together.
func Repeated(found diagnose.Repeated, d *diagnose.Diagnosis) Explanation {
	if found.Kind == diagnose.KindFlapping {
		e := Flapping(&d.Summary, found.Subjects, true)
		e.Evidence = []uint32{}
		return e
	}
	return Compared(found.Kind, found.Detail(), &d.Summary, d.Events)
}

func emptyCatalog(s *diagnose.Summary, _ []diagnose.Event) []Explanation {
	return []Explanation{{
		Kind:     diagnose.KindEmptyCatalog,
		Title:    "The catalog was empty",
		Text:     "It held only the resources that the agent adds itself, so Puppet manages nothing on this node.",
		Remedy:   emptyCatalogRemedy(s),
		Evidence: []uint32{},
	}}
}

func emptyCatalogRemedy(s *diagnose.Summary) string {
	return fmt.Sprintf("Check that %s has its code, and that a node block or the classifier gives this node classes. "+
		"If the code is right, the server is likely serving an older copy. %s",
		cmp.Or(s.Environment, "the environment"), cacheRemedy(s))
}

func evidence(events []diagnose.Event, types ...diagnose.EventType) []uint32 {
	return logLines(diagnose.OfType(events, types...))
}

func logLines(events []diagnose.Event) []uint32 {
	lines := []uint32{}
	for _, event := range events {
		if event.LogLine > 0 {
			lines = append(lines, event.LogLine)
		}
	}
	return lines
}

// names returns the last part of each event's path, and lib/facter for what would read as "facter".
func names(events []diagnose.Event) (names []string) {
	for _, event := range events {
		name := path.Base(event.Subject)
		if path.Base(path.Dir(event.Subject)) == "lib" {
			name = "lib/" + name
		}
		names = append(names, name)
	}
	return names
}

func firstOf(lines []uint32) []uint32 { return lines[:min(1, len(lines))] }
func lastOf(lines []uint32) []uint32  { return lines[max(0, len(lines)-1):] }

// WithoutRepeatedRemedies takes out of each remedy what a failure or an earlier explanation has said.
func WithoutRepeatedRemedies(failures []Failure, explanations []Explanation) []Explanation {
	explanations = slices.Clone(explanations)
	var given []string
	for _, failure := range failures {
		given = append(given, failure.Remedy)
	}
	for i, e := range explanations {
		for _, earlier := range given {
			if strings.Contains(earlier, e.Remedy) {
				explanations[i].Remedy = ""
			}
			explanations[i].Remedy = strings.TrimSpace(strings.TrimPrefix(explanations[i].Remedy, earlier))
		}
		given = append(given, e.Remedy)
	}
	return explanations
}
