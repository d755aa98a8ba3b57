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
	fallbacks, culprit := d.fallbackSymptoms()
	symptoms := slices.Concat(fallbacks, d.errorSymptoms(fallbacks, culprit))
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

// fallbackSymptoms also returns the problem of the one that made the catalog fail, or the zero problem.
func (d *Diagnosis) fallbackSymptoms() (symptoms []Symptom, culprit Problem) {
	for _, event := range OfType(d.Events, EventFallback) {
		symptom := Symptom{
			Problem: cmp.Or(culprit, sameCause(symptoms, Problem{event.Cause, signature(d.Certname, event.Message)})),
			Kind:    KindFallback, Subject: event.Subject, Impact: d.FallbackImpact, Detail: strings.Join(d.Fallbacks, ", "),
		}
		switch BlameOn(event, &d.Summary, d.Events) {
		case Unrelated:
			symptom.Impact = ImpactNone
		case Proven:
			culprit = symptom.Problem
		case Possible:
		}
		symptoms = append(symptoms, symptom)
	}
	return symptoms, culprit
}

// errorSymptoms follows the order of [Summary.Errors], in which the catalog's comes first.
func (d *Diagnosis) errorSymptoms(fallbacks []Symptom, culprit Problem) (symptoms []Symptom) {
	failures := OfType(d.Events, EventCatalogError)
	for i, text := range d.Errors {
		problem := Problem{puppetmsg.CauseResource, text}
		if i == 0 && len(failures) > 0 {
			problem = cmp.Or(culprit, sameCause(fallbacks, Problem{cmp.Or(failures[0].Cause, puppetmsg.CauseOther), text}))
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
