package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
)

// KindError marks a [Symptom] that is one of Puppet's own errors, and so no finding.
const KindError Kind = "error"

// mostOfAKind bounds the symptoms that cost the run no resource: its facts that fail, for one.
const mostOfAKind = 20

// Problem is what went wrong, as one run shows it.
type Problem struct {
	// Cause and Reason are those of an error. For a finding that no error explains, both are its kind.
	Cause  string `ch:"cause"`
	Reason string `ch:"reason"`
	// Message lacks the parts that are known to differ from node to node.
	Message string `ch:"message"`
	// Fingerprint is the same for all the errors that are one problem. It is 0 for a finding, which goes by its kind and message.
	Fingerprint uint64 `ch:"fingerprint"`
	// These are in the run's own terms.
	Remedy   string `ch:"remedy"`
	Manifest string `ch:"manifest"`
	Evidence string `ch:"evidence"`
}

// ProblemOfKind is that of a finding which no error explains. Package explain has its remedy.
func ProblemOfKind(kind Kind, message string) Problem {
	return Problem{Cause: kind, Reason: kind, Message: message}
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
	symptoms := slices.Clone(fallbacks)
	for _, failure := range d.failures(fallbacks, culprit) {
		symptoms = append(symptoms, Symptom{Problem: failure.Under, Kind: KindError, Subject: failure.Own.Message, Detail: failure.Skips()})
	}
	for _, kind := range d.Findings {
		switch kind {
		case KindEmptyCatalog:
			symptoms = append(symptoms, Symptom{Problem: ProblemOfKind(kind, ""), Kind: kind})
		case KindFactError:
			symptoms = append(symptoms, bySubject(kind, OfType(d.Events, EventFactError), d.ProblemOf)...)
		case KindEmptyInterpolation:
			symptoms = append(symptoms, bySubject(kind, OfType(d.Events, EventEmptyVariable), func(e Event) Problem { return ProblemOfKind(kind, e.Subject) })...)
		}
	}
	return symptoms
}

// Chief returns the problem that matters most: what made the run fail, else a harmful fallback, else the first other. It is zero for a clean run.
func (d *Diagnosis) Chief() Problem {
	rank := func(s Symptom) int {
		return slices.Index([]bool{s.Kind == KindError && d.Status == run.Failed, s.Kind == KindFallback && s.Impact != ImpactNone, s.Kind != KindFallback, true}, true)
	}
	if symptoms := d.Symptoms(); len(symptoms) > 0 {
		return slices.MinFunc(symptoms, func(a, b Symptom) int { return rank(a) - rank(b) }).Problem
	} else if len(d.Findings) > 0 {
		return ProblemOfKind(d.Findings[len(d.Findings)-1], "") // Flapping comes after the churn that it brings.
	}
	return Problem{}
}

// fallbackSymptoms also returns the problem of the one that made the catalog fail, or the zero problem.
func (d *Diagnosis) fallbackSymptoms() (symptoms []Symptom, culprit Problem) {
	for _, event := range OfType(d.Events, EventFallback) {
		problem := d.ProblemOf(event)
		// If the catalog failed in the same way, its error says more: a server that refuses everything needs more than a rule for the node request.
		if ofCatalog := OfType(d.Events, EventCatalogError); len(ofCatalog) > 0 && ofCatalog[0].Cause == event.Cause && event.Cause != puppetmsg.CauseOther {
			message := problem.Message
			problem = d.ProblemOf(ofCatalog[0])
			problem.Message = message
		}
		symptom := Symptom{
			Problem: cmp.Or(culprit, sameCause(symptoms, problem)),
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

// Failure is one of a run's errors.
type Failure struct {
	Event
	// Own is its problem, and Under the one that it is listed under, which may be that of a fallback.
	Own, Under Problem
	// amongOthers means that more may have been skipped for it than are known.
	amongOthers bool
}

// Skips says how many resources were skipped because of it, if any were.
func (f Failure) Skips() string {
	if f.Skipped == 0 {
		return ""
	}
	if f.amongOthers {
		return "at least " + human.Count(f.Skipped, "resource") + " skipped because of it"
	}
	return human.Count(f.Skipped, "resource") + " skipped because of it"
}

// Failures lists the run's errors: first those of [Summary.Errors], in its order, then those that nothing else explains.
func (d *Diagnosis) Failures() []Failure { return d.failures(d.fallbackSymptoms()) }

func (d *Diagnosis) failures(fallbacks []Symptom, culprit Problem) (failures []Failure) {
	for _, event := range listedErrors(d.Certname, d.Events) {
		f := Failure{Event: event, Own: d.ProblemOf(event)}
		if f.Under = f.Own; event.Type == EventCatalogError {
			f.Under = cmp.Or(culprit, sameCause(fallbacks, f.Own))
		}
		f.amongOthers = f.Skipped > 0 && slices.ContainsFunc(d.Events, func(e Event) bool { return e.Skipped > 0 && e.Subject != f.Subject })
		failures = append(failures, f)
	}
	others := OfType(d.Events, EventOtherError, EventConnectionError, EventPluginError, EventReportError)
	for _, event := range unlikeFirst(others, mostOfAKind)[:min(len(others), mostOfAKind)] {
		own := d.ProblemOf(event)
		explains := func(p Problem) bool {
			return p.Fingerprint == own.Fingerprint || p.Cause == own.Cause && event.Type != EventOtherError || p.Reason == own.Reason && !reasons.IsBroad(own.Reason)
		}
		if !slices.ContainsFunc(fallbacks, func(s Symptom) bool { return explains(s.Problem) }) &&
			!slices.ContainsFunc(failures, func(f Failure) bool { return explains(f.Own) || f.Own.Message == own.Message }) {
			failures = append(failures, Failure{Event: event, Own: own, Under: own})
		}
	}
	if len(failures) == 0 && d.Status == run.Failed {
		event := Event{Type: EventOtherError, Message: d.CauseMessage, Cause: d.Cause}
		if i := slices.IndexFunc(d.Events, func(e Event) bool { return e.Cause != "" && e.Type != EventFactError && e.Message == event.Message }); i >= 0 {
			event = d.Events[i]
		}
		own := d.ProblemOf(event)
		failures = append(failures, Failure{Event: event, Own: own, Under: sameCause(fallbacks, own)})
	}
	return failures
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
		if len(subjects) < mostOfAKind && !slices.Contains(subjects, event.Subject) {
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
