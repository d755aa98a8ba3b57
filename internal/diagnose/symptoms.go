package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// KindError marks a [Symptom] that is one of Puppet's own errors, and so no finding.
const KindError Kind = "error"

// Problem is what the symptoms of many runs have in common if they have one cause.
type Problem struct {
	// Cause is that of an error, or a kind of finding that no error explains.
	Cause string `ch:"cause"`
	// Message has none of the parts that differ from node to node.
	Message string `ch:"message"`
}

// Symptom is a finding or an error that one run shows alone.
type Symptom struct {
	Problem
	Kind Kind `ch:"kind"`
	// Subject tells a run's symptoms of one kind apart.
	Subject string `ch:"subject"`
	// Impact is set for a fallback.
	Impact  Impact   `ch:"impact"`
	Detail  string   `ch:"detail"`
	Seconds *float64 `ch:"seconds"`
}

// Symptoms lists the run's own findings and errors, each under the problem that explains it. It leaves out
// churn and flapping, which the judge stores once it has seen whether they reach across runs.
func (d *Diagnosis) Symptoms() []Symptom {
	fallbacks := d.fallbackSymptoms()
	symptoms := slices.Concat(fallbacks, d.errorSymptoms(fallbacks))
	for _, kind := range d.Findings {
		switch kind {
		case KindEmptyCatalog:
			symptoms = append(symptoms, Symptom{Problem: Problem{Cause: kind}, Kind: kind})
		case KindFactError:
			symptoms = append(symptoms, bySubject(kind, OfType(d.Events, EventFactError), func(e Event) Problem {
				return Problem{puppetmsg.CauseFact, signature(d.Certname, e.Subject+": "+e.Message)}
			})...)
		case KindEmptyInterpolation:
			symptoms = append(symptoms, bySubject(kind, OfType(d.Events, EventEmptyVariable), func(e Event) Problem {
				return Problem{kind, e.Subject}
			})...)
		}
	}
	return symptoms
}

func (d *Diagnosis) fallbackSymptoms() (symptoms []Symptom) {
	for _, event := range OfType(d.Events, EventFallback) {
		symptom := Symptom{
			Problem: sameCause(symptoms, Problem{event.Cause, signature(d.Certname, event.Message)}),
			Kind:    KindFallback, Subject: event.Subject, Impact: d.FallbackImpact, Detail: strings.Join(d.Fallbacks, ", "),
		}
		// A warning that a site has always had is not to blame for code that stopped compiling.
		failures := OfType(d.Events, EventCatalogError)
		if event.Subject != CachedCatalog && d.PluginsRemoved+d.PluginsOverwritten == 0 && len(failures) > 0 && failures[0].Cause != event.Cause {
			symptom.Impact = ImpactNone
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

// errorSymptoms follows the order of [Summary.Errors], in which the catalog's comes first.
func (d *Diagnosis) errorSymptoms(fallbacks []Symptom) (symptoms []Symptom) {
	failures := OfType(d.Events, EventCatalogError)
	for i, text := range d.Errors {
		problem := Problem{puppetmsg.CauseResource, text}
		if i == 0 && len(failures) > 0 {
			problem = sameCause(fallbacks, Problem{cmp.Or(failures[0].Cause, puppetmsg.CauseOther), text})
		}
		symptoms = append(symptoms, Symptom{Problem: problem, Kind: KindError, Subject: text})
	}
	if len(symptoms) == 0 && d.Status == run.Failed {
		text := signature(d.Certname, d.CauseMessage)
		symptoms = append(symptoms, Symptom{Problem: sameCause(fallbacks, Problem{d.Cause, text}), Kind: KindError, Subject: text})
	}
	return symptoms
}

// sameCause returns the earlier problem with this one's cause, if there is one: an
// outage fails the node request and the catalog in different words.
func sameCause(earlier []Symptom, problem Problem) Problem {
	for _, symptom := range earlier {
		if symptom.Cause == problem.Cause && problem.Cause != puppetmsg.CauseOther {
			return symptom.Problem
		}
	}
	return problem
}

func bySubject(kind Kind, events []Event, problemOf func(Event) Problem) (symptoms []Symptom) {
	var subjects []string
	for _, event := range events {
		if len(subjects) < maxSignatures && !slices.Contains(subjects, event.Subject) {
			subjects = append(subjects, event.Subject)
			symptoms = append(symptoms, Symptom{Problem: problemOf(event), Kind: kind, Subject: event.Subject})
		}
	}
	slices.Sort(subjects)
	for i := range symptoms {
		symptoms[i].Detail = strings.Join(subjects, ", ")
	}
	return symptoms
}
