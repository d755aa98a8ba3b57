package rows

import (
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
)

// Texts lists all that redaction can change in a row.
func (r *Run) Texts() []string {
	return slices.Concat(
		r.EventMessage, r.EventSubject, r.EventOld, r.EventNew, r.EventManifest, r.EventEvidence, r.EventPath, r.SlowestResource, r.DriftKey, []string{r.ConfigurationVersion, r.CauseMessage},
		r.LogSource, r.LogManifest, r.LogMessage, slices.Concat(r.LogTags...), slices.Concat(r.EventContainment...), []string{r.ServerUsed, r.Producer})
}

// Redacted returns a row with the same verdicts, which its new texts may no longer bear out.
func (r *Run) Redacted(rules redact.Rules) *Run {
	d, texts := r.Diagnosis(), r.input(nil)
	for i := range texts.Logs { // Each line has its place for a time, since the lines of a diff go.
		texts.Logs[i].Time = time.Unix(int64(i), 0)
	}
	cause := run.ResourceEvent{Message: d.CauseMessage}
	for _, e := range d.Events {
		event := e.Stated()
		if texts.ResourceEvents = append(texts.ResourceEvents, event); e.Message == cause.Message && cause.Resource == "" {
			cause = event
		}
	}
	texts.ResourceEvents = append(texts.ResourceEvents, cause)

	rules.Run(texts)

	places := make([]uint32, len(r.LogLevel)+1) // By a line's old number, its new one.
	for i, line := range texts.Logs {
		places[line.Time.Unix()+1], texts.Logs[i].Time = uint32(i+1), run.TimeOrZero(r.LogTime[line.Time.Unix()])
	}
	for i := range d.Events {
		e, event := &d.Events[i], texts.ResourceEvents[i]
		e.Subject, e.Old, e.New, e.Message, e.Manifest, e.LogLine = event.Resource, event.Previous, event.Desired, event.Message, event.Manifest, places[e.LogLine]
		e.ContainmentPath, e.Evidence, e.Path = event.ContainmentPath, redactedEvidence(e.Evidence, texts, rules), rules.Text(e.Path)
	}
	for i, drift := range d.Drift {
		d.Drift[i].Key = rules.Text(drift.Key)
	}
	d.ConfigurationVersion, d.CauseMessage = texts.ConfigurationVersion, texts.ResourceEvents[len(d.Events)].Message
	d.Errors = diagnose.ErrorSignatures(d.Certname, d.Events)

	after := r.with(texts, d)
	after.WholeInput, after.ServerUsed, after.Producer = false, texts.ServerUsed, texts.Producer
	return after
}

// redactedEvidence drops a line that the run no longer holds, since a rule may have needed the lines around it to see a secret in it.
func redactedEvidence(evidence string, redacted *run.Run, rules redact.Rules) string {
	if evidence = rules.Text(evidence); evidence == "" {
		return ""
	}
	holds := func(text string) bool {
		return strings.Contains(strings.Join(strings.Fields(text), " "), strings.Join(strings.Fields(evidence), " "))
	}
	if slices.ContainsFunc(redacted.Logs, func(l run.Log) bool { return holds(l.Message) }) ||
		slices.ContainsFunc(redacted.ResourceEvents, func(e run.ResourceEvent) bool { return holds(e.Message) }) {
		return evidence
	}
	return ""
}
