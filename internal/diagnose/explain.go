package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Explanation is a finding in words.
type Explanation struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	Text  string `json:"text"`
	// Reason is Puppet's own error, where there is one.
	Reason string `json:"reason,omitempty"`
	Remedy string `json:"remedy"`
	// Evidence holds numbers of log lines, counting from 1.
	Evidence []uint32 `json:"evidence"`
}

// Explain puts a run's own findings into words. It needs nothing but what the
// runs and run_events views hold.
func Explain(s *Summary, events []Event) []Explanation {
	explanations := []Explanation{}
	for _, kind := range s.Findings {
		switch kind {
		case KindFallback:
			for _, event := range ofType(events, EventFallback) {
				explanations = append(explanations, explainFallback(s, event, events))
			}
		case KindPluginChurn:
			explanations = append(explanations, explainChurn(s, events))
		case KindFlapping:
			flapping := ExplainFlapping(s, s.SyncedEnvironments, false)
			flapping.Evidence = evidence(events, EventEnvironmentSwitch)
			explanations = append(explanations, flapping)
		case KindEmptyCatalog:
			explanations = append(explanations, explainEmptyCatalog(s))
		case KindFactError:
			explanations = append(explanations, explainFactErrors(ofType(events, EventFactError))...)
		case KindEmptyInterpolation:
			explanations = append(explanations, explainEmptyVariables(ofType(events, EventEmptyVariable)))
		}
	}
	return explanations
}

func explainEmptyCatalog(s *Summary) Explanation {
	return Explanation{
		Kind:  KindEmptyCatalog,
		Title: "The catalog was empty",
		Text:  "It held only the resources that the agent adds itself, so Puppet manages nothing on this node.",
		Remedy: fmt.Sprintf("Check that %s has its code, and that a node block or the classifier gives this node classes. "+
			"If the code is right, the server is likely serving an older copy. %s",
			cmp.Or(s.Environment, "the environment"), cacheRemedy(s)),
		Evidence: []uint32{},
	}
}

func ofType(events []Event, types ...EventType) (matching []Event) {
	for _, event := range events {
		if slices.Contains(types, event.Type) {
			matching = append(matching, event)
		}
	}
	return matching
}

func evidence(events []Event, types ...EventType) []uint32 {
	return logLines(ofType(events, types...))
}

func logLines(events []Event) []uint32 {
	lines := []uint32{}
	for _, event := range events {
		if event.LogLine > 0 {
			lines = append(lines, event.LogLine)
		}
	}
	return lines
}

// names returns the last part of each event's path, and lib/facter for what would read as "facter".
func names(events []Event) (names []string) {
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

// WithoutRepeatedRemedies blanks a remedy that an earlier explanation has given.
func WithoutRepeatedRemedies(explanations []Explanation) []Explanation {
	explanations = slices.Clone(explanations)
	given := ""
	for i, e := range explanations {
		if strings.Contains(given, e.Remedy) {
			explanations[i].Remedy = ""
		}
		given += e.Remedy
	}
	return explanations
}
