package explain

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// Failure is one of Puppet's own errors, with its reason and its remedy.
type Failure struct {
	Reason   string `json:"reason"`
	Title    string `json:"title"`
	Resource string `json:"resource"`
	Message  string `json:"message"`
	// Evidence is the line that decides the reason, if the message is not that line.
	Evidence string `json:"evidence"`
	Manifest string `json:"manifest"`
	Skipped  uint32 `json:"skipped"`
	Remedy   string `json:"remedy"`

	// Skips is Skipped in words, and Subject that of its symptom.
	Skips   string `json:"-"`
	Subject string `json:"-"`
}

// Failures has one for each of a run's problems that is an error.
func Failures(d *diagnose.Diagnosis) []Failure {
	failures := []Failure{}
	var seen []uint64
	for _, f := range d.Failures() {
		if slices.Contains(seen, f.Own.Fingerprint) {
			continue
		}
		seen = append(seen, f.Own.Fingerprint)
		one := FailureOf(f.Own, f.Message)
		one.Skipped, one.Skips = f.Skipped, f.Skips()
		if f.Cause == puppetmsg.CauseResource {
			one.Resource = f.Subject
		}
		if f.Under.Cause != f.Own.Cause {
			one.Remedy = "It likely follows from the failed node request, after which the agent sent the facts of another environment. " + Remedy(f.Under, &d.Summary)
		}
		failures = append(failures, one)
	}
	return failures
}

// FailureOf words an error's problem. The message is Puppet's own, whole.
func FailureOf(p diagnose.Problem, message string) Failure {
	return Failure{Reason: p.Reason, Title: titleOfError(p), Message: message, Evidence: p.Evidence, Manifest: p.Manifest, Remedy: p.Remedy, Subject: p.Message}
}

// RemedyOfRun is that of the run's reason, or "" for a clean run.
func RemedyOfRun(d *diagnose.Diagnosis) string {
	if d.Reason == "" {
		return ""
	}
	return Remedy(d.Chief(), &d.Summary)
}
