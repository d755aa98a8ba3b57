package rows

import (
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
)

// Texts lists all that redaction can change in a row.
func (r *Run) Texts() []string {
	return slices.Concat(
		r.EventMessage, r.EventSubject, r.EventOld, r.EventNew, r.EventManifest, r.SlowestResource, r.DriftKey, []string{r.ConfigurationVersion, r.CauseMessage},
		r.LogSource, r.LogManifest, r.LogMessage, slices.Concat(r.LogTags...))
}

// Diagnosis returns the one that is stored.
func (r *Run) Diagnosis() *diagnose.Diagnosis {
	d := &diagnose.Diagnosis{Summary: r.Summary}
	for i, kind := range r.EventType {
		d.Events = append(d.Events, diagnose.Event{
			Type: kind, Time: r.EventTime[i], LogLine: r.EventLogLine[i], Subject: r.EventSubject[i], Property: r.EventProperty[i],
			Old: r.EventOld[i], New: r.EventNew[i], Message: r.EventMessage[i], Cause: r.EventCause[i], Corrective: r.EventCorrective[i], Manifest: r.EventManifest[i],
		})
	}
	for i, key := range r.DriftKey {
		d.Drift = append(d.Drift, diagnose.Drift{Key: key, Lost: r.DriftLost[i], Files: r.DriftFiles[i], Time: timeOf(r.DriftTime[i])})
	}
	return d
}

func timeOf(known *time.Time) time.Time {
	if known == nil {
		return time.Time{}
	}
	return *known
}

// Redacted returns a row with the same verdicts. It cannot diagnose the run again, since a row lacks some of what that takes.
func (r *Run) Redacted(rules redact.Rules) *Run {
	d, texts := r.Diagnosis(), &run.Run{ConfigurationVersion: r.ConfigurationVersion}
	for i, level := range r.LogLevel { // Each line has its place for a time, since the lines of a diff go.
		texts.Logs = append(texts.Logs, run.Log{
			Time: time.Unix(int64(i), 0), Level: level, Source: r.LogSource[i], Message: r.LogMessage[i], Tags: slices.Clone(r.LogTags[i]), Manifest: r.LogManifest[i],
		})
	}
	for i, resource := range r.SlowestResource {
		texts.Slowest = append(texts.Slowest, run.ResourceTime{Resource: resource, Seconds: r.SlowestSeconds[i]})
	}
	cause := run.ResourceEvent{Message: d.CauseMessage}
	for _, e := range d.Events {
		event := run.ResourceEvent{Resource: e.Subject, Property: e.Property, Previous: e.Old, Desired: e.New, Message: e.Message, Manifest: e.Manifest}
		if texts.ResourceEvents = append(texts.ResourceEvents, event); e.Message == cause.Message && cause.Resource == "" {
			cause = event
		}
	}
	texts.ResourceEvents = append(texts.ResourceEvents, cause)

	rules.Run(texts)

	places := make([]uint32, len(r.LogLevel)+1) // By a line's old number, its new one.
	for i, line := range texts.Logs {
		places[line.Time.Unix()+1], texts.Logs[i].Time = uint32(i+1), timeOf(r.LogTime[line.Time.Unix()])
	}
	for i := range d.Events {
		e, event := &d.Events[i], texts.ResourceEvents[i]
		e.Subject, e.Old, e.New, e.Message, e.Manifest, e.LogLine = event.Resource, event.Previous, event.Desired, event.Message, event.Manifest, places[e.LogLine]
	}
	for i, drift := range d.Drift {
		d.Drift[i].Key = rules.Text(drift.Key)
	}
	d.ConfigurationVersion, d.CauseMessage = texts.ConfigurationVersion, texts.ResourceEvents[len(d.Events)].Message

	after := &Run{
		Summary: d.Summary, StartedSecond: r.StartedSecond, TransactionHash: r.TransactionHash, Fullness: r.Fullness, ReceivedAt: r.ReceivedAt,
		Timings: r.Timings, SyncFrom: r.SyncFrom, SyncTo: r.SyncTo, ChurnFrom: r.ChurnFrom, ChurnTo: r.ChurnTo,
	}
	after.addLists(texts, d)
	return after
}
