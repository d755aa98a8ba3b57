package rows

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
)

// Run is a row of stored_runs.
type Run struct {
	diagnose.Summary
	Inputs
	Warnings
	RulesVersion    uint16    `ch:"rules_version"`
	StartedSecond   time.Time `ch:"started_second"`
	TransactionHash uint32    `ch:"transaction_hash"`
	Fullness        uint64    `ch:"fullness"`
	ReceivedAt      time.Time `ch:"received_at"`
	StoredAt        time.Time `ch:"stored_at"`
	Imported        bool      `ch:"imported"`
	Remedy          string    `ch:"remedy"`
	// These are those of [diagnose.Diagnosis.ErrorKeys].
	ErrorKeys         []uint64 `ch:"error_keys"`
	UnlistedErrorKeys []uint64 `ch:"unlisted_error_keys"`

	SlowestResource []string  `ch:"slowest.resource"`
	SlowestSeconds  []float64 `ch:"slowest.seconds"`

	LogTime     []*time.Time `ch:"log.time"`
	LogLevel    []string     `ch:"log.level"`
	LogSource   []string     `ch:"log.source"`
	LogMessage  []string     `ch:"log.message"`
	LogTags     [][]string   `ch:"log.tags"`
	LogManifest []string     `ch:"log.manifest"`

	EventType        []string     `ch:"event.type"`
	EventTime        []*time.Time `ch:"event.time"`
	EventLogLine     []uint32     `ch:"event.log_line"`
	EventSubject     []string     `ch:"event.subject"`
	EventProperty    []string     `ch:"event.property"`
	EventOld         []string     `ch:"event.old_value"`
	EventNew         []string     `ch:"event.new_value"`
	EventMessage     []string     `ch:"event.message"`
	EventCause       []string     `ch:"event.cause"`
	EventCorrective  []bool       `ch:"event.corrective"`
	EventManifest    []string     `ch:"event.manifest"`
	EventContainment [][]string   `ch:"event.containment_path"`
	EventReason      []string     `ch:"event.reason"`
	EventEvidence    []string     `ch:"event.evidence"`
	EventSkipped     []uint32     `ch:"event.skipped"`
	EventPath        []string     `ch:"event.path"`

	DriftKey   []string     `ch:"drift.key"`
	DriftLost  []bool       `ch:"drift.lost"`
	DriftFiles []uint32     `ch:"drift.files"`
	DriftTime  []*time.Time `ch:"drift.time"`
	SyncFrom   *time.Time   `ch:"sync_from"`
	SyncTo     *time.Time   `ch:"sync_to"`
	ChurnFrom  *time.Time   `ch:"churn_from"`
	ChurnTo    *time.Time   `ch:"churn_to"`
}

// Inputs is what the input stated and the diagnosis reads, beside the summary and the lists.
type Inputs struct {
	// WholeInput is false for a run that was stored with only its timings of these, or that a scrub has changed since.
	WholeInput          bool   `ch:"whole_input"`
	StatedEnvironment   string `ch:"stated_environment"`
	CachedCatalogStatus string `ch:"cached_catalog_status"`
	ServerUsed          string `ch:"server_used"`
	Producer            string `ch:"producer"`
	// OtherCounts has the counts of resources that the summary lacks, without zeros, which would grow a quiet run by 7%.
	OtherCounts map[string]uint32  `ch:"other_resource_counts"`
	Timings     map[string]float64 `ch:"timings"`
}

// endedAt is that of the runs view.
func (r *Run) endedAt() time.Time {
	ended := r.StartedSecond.Unix()
	if r.DurationSeconds != nil {
		ended += int64(min(max(*r.DurationSeconds, 0), math.MaxUint32))
	}
	return time.Unix(min(ended, r.ReceivedAt.Unix()), 0)
}

// NewRun returns the row of a run that reached the queue at received.
func NewRun(r *run.Run, d *diagnose.Diagnosis, received time.Time) *Run {
	id := r.ID()
	row := &Run{
		RulesVersion: diagnose.RulesVersion, StartedSecond: id.Second, TransactionHash: id.Transaction, Fullness: r.Fullness(), ReceivedAt: received,
		Inputs: Inputs{
			WholeInput: true, StatedEnvironment: r.Environment, CachedCatalogStatus: r.CachedCatalogStatus,
			ServerUsed: r.ServerUsed, Producer: r.Producer, OtherCounts: maps.Clone(r.ResourceCounts), Timings: r.Timings,
		},
	}
	summed := resourceCounts(&d.Summary)
	maps.DeleteFunc(row.OtherCounts, func(name string, count uint32) bool { return count == 0 || summed[name] != nil })
	return row.with(r, d)
}

// resourceCounts has those that a summary keeps, by Puppet's names.
func resourceCounts(s *diagnose.Summary) map[string]*uint32 {
	return map[string]*uint32{"total": s.ResourcesTotal, "changed": s.ResourcesChanged, "failed": s.ResourcesFailed, "skipped": s.ResourcesSkipped}
}

// ID returns the run's.
func (r *Run) ID() run.ID {
	return run.ID{Certname: r.Certname, Second: r.StartedSecond.UTC(), Transaction: r.TransactionHash}
}

// with returns a row of the same run, with the lists and the diagnosis that are given.
func (r *Run) with(lists *run.Run, d *diagnose.Diagnosis) *Run {
	row := &Run{
		Summary: d.Summary, Inputs: r.Inputs, Warnings: newWarnings(diagnose.WarningsOfRun(lists)), RulesVersion: r.RulesVersion,
		StartedSecond: r.StartedSecond, TransactionHash: r.TransactionHash, Fullness: r.Fullness, ReceivedAt: r.ReceivedAt, Imported: r.Imported,
		SyncFrom: run.KnownTime(d.Sync.From), SyncTo: run.KnownTime(d.Sync.To),
		ChurnFrom: run.KnownTime(d.Churn.From), ChurnTo: run.KnownTime(d.Churn.To),
	}
	row.addLists(lists, d)
	row.Remedy = explain.RemedyOfRun(d)
	row.ErrorKeys, row.UnlistedErrorKeys = d.ErrorKeys()
	return row
}

func (r *Run) addLists(of *run.Run, d *diagnose.Diagnosis) {
	for _, slow := range of.Slowest {
		r.SlowestResource = append(r.SlowestResource, slow.Resource)
		r.SlowestSeconds = append(r.SlowestSeconds, slow.Seconds)
	}
	for _, line := range of.Logs {
		r.LogTime = push(r.LogTime, len(of.Logs), run.KnownTime(line.Time))
		r.LogLevel = push(r.LogLevel, len(of.Logs), line.Level)
		r.LogSource = push(r.LogSource, len(of.Logs), line.Source)
		r.LogMessage = push(r.LogMessage, len(of.Logs), line.Message)
		r.LogTags = push(r.LogTags, len(of.Logs), line.Tags)
		r.LogManifest = push(r.LogManifest, len(of.Logs), line.Manifest)
	}
	for _, event := range d.Events {
		r.EventType = push(r.EventType, len(d.Events), event.Type)
		r.EventTime = push(r.EventTime, len(d.Events), event.Time)
		r.EventLogLine = push(r.EventLogLine, len(d.Events), event.LogLine)
		r.EventSubject = push(r.EventSubject, len(d.Events), event.Subject)
		r.EventProperty = push(r.EventProperty, len(d.Events), event.Property)
		r.EventOld = push(r.EventOld, len(d.Events), event.Old)
		r.EventNew = push(r.EventNew, len(d.Events), event.New)
		r.EventMessage = push(r.EventMessage, len(d.Events), event.Message)
		r.EventCause = push(r.EventCause, len(d.Events), event.Cause)
		r.EventCorrective = push(r.EventCorrective, len(d.Events), event.Corrective)
		r.EventManifest = push(r.EventManifest, len(d.Events), event.Manifest)
		r.EventContainment = push(r.EventContainment, len(d.Events), event.ContainmentPath)
		r.EventReason = push(r.EventReason, len(d.Events), event.Reason)
		r.EventEvidence = push(r.EventEvidence, len(d.Events), event.Evidence)
		r.EventSkipped = push(r.EventSkipped, len(d.Events), event.Skipped)
		r.EventPath = push(r.EventPath, len(d.Events), event.Path)
	}
	for _, drift := range d.Drift {
		r.DriftKey = append(r.DriftKey, drift.Key)
		r.DriftLost = append(r.DriftLost, drift.Lost)
		r.DriftFiles = append(r.DriftFiles, drift.Files)
		r.DriftTime = append(r.DriftTime, run.KnownTime(drift.Time))
	}
}

// push appends to a column that will have so many items.
func push[Item any](column []Item, items int, item Item) []Item {
	return append(slices.Grow(column, items-len(column)), item)
}
