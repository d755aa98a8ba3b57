// Package diagnose works out what one run shows: its events and its findings. What
// takes several runs to see is SQL, and package explain puts both into words.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// RulesVersion is raised by any change to what [Run], [Diagnosis.Symptoms] or [WarningsOfRun] makes of a run, so that the stored runs are diagnosed again.
const RulesVersion = 5

// Diagnosis is everything that is derived from one run.
type Diagnosis struct {
	Summary
	Events []Event
	// Drift is what the run's syncs left different, for finding churn across runs.
	Drift []Drift
	// Churn is the stretch from the first undone removal to the last download that
	// undid one. Sync is that from the first plugin line to the last.
	Churn, Sync Span
}

// Span is a stretch of a run. Its ends are zero where the log has no times.
type Span struct{ From, To time.Time }

// Run diagnoses one run.
func Run(r *run.Run) Diagnosis {
	log := readLog(r)
	catalog := log.catalog(r)
	fallbacks := log.fallbacks(r, catalog)
	events := slices.Concat(log.events, fallbacks)
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.LogLine, b.LogLine) })

	ofResources := resourceEvents(r)

	d := Diagnosis{
		Summary: statedSummary(r),
		Events:  slices.Concat(events, ofResources, log.missedRefreshes(r, ofResources)),
		Drift:   log.plugins.drift(),
		Churn:   log.plugins.churn,
		Sync:    log.plugins.sync,
	}
	d.Events = log.withReasons(d.Events)
	d.CatalogSource = catalog.source
	d.Environments = log.environments(r)
	if d.Environment == "" && len(d.Environments) > 0 {
		d.Environment = d.Environments[len(d.Environments)-1]
	}
	d.SyncedEnvironments = log.syncedEnvironments(r, d.Environment, catalog)
	code := readCodeVersion(r, d.Environment)
	d.CodeCommit = code.commit
	d.Compiler = compiler(r, log, catalog, code)
	d.FirstSync = log.plugins.first
	d.PluginsRemoved = log.plugins.removedLines
	d.PluginsAdded = log.plugins.addedLines
	d.PluginsOverwritten = log.plugins.overwrittenLines
	d.PluginsRestored = uint32(len(log.plugins.restored))
	d.ChurnSeconds = log.plugins.churnSeconds()
	d.Cause, d.CauseMessage = firstCause(r, d.Events)
	d.Errors = ErrorSignatures(r.Certname, d.Events)
	d.Fallbacks = []Fallback{}
	for _, event := range d.Events {
		if event.Type == EventFallback {
			d.Fallbacks = append(d.Fallbacks, event.Subject)
		}
	}
	d.FallbackImpact = impact(&d.Summary, d.Events)
	d.ResourcesPending = pending(r, d.Events)
	d.Findings = findings(r, &d.Summary, d.Events)
	d.Reason = d.Chief().Reason
	return d
}

// statedSummary copies what the input says in so many words.
func statedSummary(r *run.Run) Summary {
	s := Summary{
		Certname:             r.Certname,
		StartedAt:            run.KnownTime(r.StartedAt),
		DurationSeconds:      duration(r),
		ReportedHost:         r.ReportedHost,
		TransactionUUID:      r.TransactionUUID,
		Input:                cmp.Or(r.Input, InputReport),
		PuppetVersion:        r.PuppetVersion,
		ConfigurationVersion: r.ConfigurationVersion,
		CodeID:               r.CodeID,
		JobID:                r.JobID,
		Status:               cmp.Or(r.Status, run.Unknown),
		Noop:                 r.Noop,
		Environment:          r.Environment,
	}
	if r.Validate() == nil {
		s.RunID = r.ID().String()
	}
	if seconds, ok := r.Timings["plugin_sync"]; ok {
		s.PluginSyncSeconds = &seconds
	}
	if total, ok := r.ResourceCounts["total"]; ok {
		s.ResourcesTotal = &total
	}
	if len(r.ResourceCounts) > 0 { // Old reports leave out a count of zero.
		s.ResourcesChanged = new(r.ResourceCounts["changed"])
		s.ResourcesFailed = new(r.ResourceCounts["failed"])
		s.ResourcesSkipped = new(r.ResourceCounts["skipped"])
	}
	return s
}

// duration goes by the log where the total is not wall-clock time: before 5.5.1
// it is a sum that leaves out pluginsync. A log alone shows only the least it took.
func duration(r *run.Run) *float64 {
	total, stated := r.Timings["total"]
	if r.Input == run.FromLog {
		if len(r.Logs) == 0 || r.Logs[0].Time.IsZero() {
			return nil
		}
		total = r.Timings["catalog_application"]
	}
	if stated && ParseVersion(r.PuppetVersion).since(Version{5, 5, 1}) {
		return &total
	}
	if len(r.Logs) > 0 && !r.StartedAt.IsZero() {
		total = max(total, r.Logs[len(r.Logs)-1].Time.Sub(r.StartedAt).Seconds())
	}
	if total <= 0 {
		return nil
	}
	return &total
}

// firstCause names the first thing that went wrong. A failed fact does not stop
// a run, so it is the cause only where nothing else went wrong. So is an error that is about no step of the run.
func firstCause(r *run.Run, events []Event) (cause puppetmsg.Cause, message string) {
	cause = puppetmsg.CauseNone
	for _, event := range events {
		switch {
		case event.Cause == "", event.Type == EventOtherError:
		case event.Cause != puppetmsg.CauseFact:
			return event.Cause, event.Message
		case cause == puppetmsg.CauseNone:
			cause, message = event.Cause, event.Subject+": "+event.Message
		}
	}
	if cause != puppetmsg.CauseNone {
		return cause, message
	}
	if i := slices.IndexFunc(r.Logs, run.Log.IsError); i >= 0 {
		message = r.Logs[i].Message
	}
	others := OfType(events, EventOtherError)
	switch {
	case r.ResourceCounts["failed"]+r.ResourceCounts["failed_to_restart"] > 0:
		return puppetmsg.CauseResource, message
	case len(others) > 0:
		return others[0].Cause, others[0].Message
	case r.Status == run.Failed:
		return puppetmsg.CauseOf(message), message
	}
	return puppetmsg.CauseNone, ""
}

func impact(s *Summary, events []Event) Impact {
	restarted := len(s.SyncedEnvironments) > 1
	switch {
	case !slices.ContainsFunc(OfType(events, EventFallback), func(fallback Event) bool { return BlameOn(fallback, s, events) != Unrelated }):
		return ImpactNone
	case s.CatalogSource == FromCache || s.CatalogSource == NoCatalog:
		return ImpactNoFreshCatalog
	case slices.Contains(s.Fallbacks, EnvironmentMissing) && len(s.Environments) > 1:
		return ImpactWrongEnvironment
	case restarted && ParseVersion(s.PuppetVersion).Before(Version{3, 7, 4}):
		// These agents restart without syncing again, so their plugins stay wrong.
		return ImpactWrongEnvironment
	case s.PluginsRestored > 0:
		return ImpactChurn
	}
	return ImpactNone
}

func findings(r *run.Run, s *Summary, events []Event) []Kind {
	kinds := []Kind{}
	if len(s.Fallbacks) > 0 {
		kinds = append(kinds, KindFallback)
	}
	if s.PluginsRestored > 0 {
		kinds = append(kinds, KindPluginChurn)
	}
	if Revisits(s.SyncedEnvironments) {
		kinds = append(kinds, KindFlapping)
	}
	if s.CatalogSource != NoCatalog && declaresNothing(r) {
		kinds = append(kinds, KindEmptyCatalog)
	}
	if len(OfType(events, EventFactError)) > 0 {
		kinds = append(kinds, KindFactError)
	}
	if len(OfType(events, EventEmptyVariable)) > 0 {
		kinds = append(kinds, KindEmptyInterpolation)
	}
	return kinds
}
