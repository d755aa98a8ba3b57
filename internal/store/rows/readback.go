package rows

import (
	"maps"
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
)

// Diagnosis returns the one that is stored.
func (r *Run) Diagnosis() *diagnose.Diagnosis {
	d := &diagnose.Diagnosis{
		Summary: r.Summary,
		Sync:    diagnose.Span{From: run.TimeOrZero(r.SyncFrom), To: run.TimeOrZero(r.SyncTo)},
		Churn:   diagnose.Span{From: run.TimeOrZero(r.ChurnFrom), To: run.TimeOrZero(r.ChurnTo)},
	}
	for i, kind := range r.EventType {
		d.Events = push(d.Events, len(r.EventType), diagnose.Event{
			Type: kind, Time: r.EventTime[i], LogLine: r.EventLogLine[i], Subject: r.EventSubject[i], Property: r.EventProperty[i],
			Old: r.EventOld[i], New: r.EventNew[i], Message: r.EventMessage[i], Cause: r.EventCause[i], Corrective: r.EventCorrective[i],
			Manifest: r.EventManifest[i], ContainmentPath: append([]string(nil), r.EventContainment[i]...),
			Reason: r.EventReason[i], Evidence: r.EventEvidence[i], Skipped: r.EventSkipped[i], Path: r.EventPath[i],
		})
	}
	for i, key := range r.DriftKey {
		d.Drift = append(d.Drift, diagnose.Drift{Key: key, Lost: r.DriftLost[i], Files: r.DriftFiles[i], Time: run.TimeOrZero(r.DriftTime[i])})
	}
	return d
}

// Symptoms returns the run's own findings and errors as they are stored, each with its remedy.
func (r *Run) Symptoms() []diagnose.Symptom {
	symptoms := r.Diagnosis().Symptoms()
	for i, symptom := range symptoms {
		symptoms[i].Remedy = explain.Remedy(symptom.Problem, &r.Summary)
	}
	return symptoms
}

// input returns the run as its input stated it, with those of the events that are a resource's.
func (r *Run) input(events []diagnose.Event) *run.Run {
	stated := &run.Run{
		Certname: r.Certname, StartedAt: *r.StartedAt, TransactionUUID: r.TransactionUUID, ReportedHost: r.ReportedHost,
		PuppetVersion: r.PuppetVersion, ConfigurationVersion: r.ConfigurationVersion, CodeID: r.CodeID, JobID: r.JobID,
		Environment: r.StatedEnvironment, Status: r.Status, Noop: r.Noop, CachedCatalogStatus: r.CachedCatalogStatus,
		ServerUsed: r.ServerUsed, Producer: r.Producer, Timings: r.Timings, ResourceCounts: map[string]uint32{},
	}
	maps.Copy(stated.ResourceCounts, r.OtherCounts)
	for name, count := range resourceCounts(&r.Summary) {
		if count != nil {
			stated.ResourceCounts[name] = *count
		}
	}
	if r.Input != diagnose.InputReport {
		stated.Input = r.Input
	}
	for i, level := range r.LogLevel {
		stated.Logs = append(stated.Logs, run.Log{
			Time: run.TimeOrZero(r.LogTime[i]), Level: level, Source: r.LogSource[i], Message: r.LogMessage[i],
			Tags: slices.Clone(r.LogTags[i]), Manifest: r.LogManifest[i],
		})
	}
	for i, resource := range r.SlowestResource {
		stated.Slowest = append(stated.Slowest, run.ResourceTime{Resource: resource, Seconds: r.SlowestSeconds[i]})
	}
	for _, e := range events {
		if event := e.Stated(); event.Status != "" {
			stated.ResourceEvents = append(stated.ResourceEvents, event)
		}
	}
	return stated
}
