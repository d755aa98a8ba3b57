package ingest

import (
	"math"
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// runRow is a row of stored_runs.
type runRow struct {
	diagnose.Summary
	StartedSecond   time.Time          `ch:"started_second"`
	TransactionHash uint32             `ch:"transaction_hash"`
	Fullness        uint64             `ch:"fullness"`
	ReceivedAt      time.Time          `ch:"received_at"`
	StoredAt        time.Time          `ch:"stored_at"`
	Timings         map[string]float64 `ch:"timings"`

	SlowestResource []string  `ch:"slowest.resource"`
	SlowestSeconds  []float64 `ch:"slowest.seconds"`

	LogTime     []*time.Time `ch:"log.time"`
	LogLevel    []string     `ch:"log.level"`
	LogSource   []string     `ch:"log.source"`
	LogMessage  []string     `ch:"log.message"`
	LogTags     [][]string   `ch:"log.tags"`
	LogManifest []string     `ch:"log.manifest"`

	EventType       []string     `ch:"event.type"`
	EventTime       []*time.Time `ch:"event.time"`
	EventLogLine    []uint32     `ch:"event.log_line"`
	EventSubject    []string     `ch:"event.subject"`
	EventProperty   []string     `ch:"event.property"`
	EventOld        []string     `ch:"event.old_value"`
	EventNew        []string     `ch:"event.new_value"`
	EventMessage    []string     `ch:"event.message"`
	EventCause      []string     `ch:"event.cause"`
	EventCorrective []bool       `ch:"event.corrective"`
	EventManifest   []string     `ch:"event.manifest"`

	DriftKey   []string     `ch:"drift.key"`
	DriftLost  []bool       `ch:"drift.lost"`
	DriftFiles []uint32     `ch:"drift.files"`
	DriftTime  []*time.Time `ch:"drift.time"`
	SyncFrom   *time.Time   `ch:"sync_from"`
	SyncTo     *time.Time   `ch:"sync_to"`
	ChurnFrom  *time.Time   `ch:"churn_from"`
	ChurnTo    *time.Time   `ch:"churn_to"`
}

// labelRow is a row of stored_labels.
type labelRow struct {
	Certname    string    `ch:"certname"`
	Name        string    `ch:"name"`
	Value       string    `ch:"value"`
	CollectedAt time.Time `ch:"collected_at"`
	StoredAt    time.Time `ch:"stored_at"`
}

// findingRow is a row of stored_findings.
type findingRow struct {
	diagnose.Symptom
	Certname        string    `ch:"certname"`
	StartedSecond   time.Time `ch:"started_second"`
	TransactionHash uint32    `ch:"transaction_hash"`
	Version         uint64    `ch:"version"`
	Compared        bool      `ch:"compared"`
	Holds           bool      `ch:"holds"`
	StartedAt       time.Time `ch:"started_at"`
	EndedAt         time.Time `ch:"ended_at"`
	ReceivedAt      time.Time `ch:"received_at"`
	StoredAt        time.Time `ch:"stored_at"`
	Environment     string    `ch:"environment"`
	OtherRunID      string    `ch:"other_run_id"`
	PuppetVersion   string    `ch:"puppet_version"`
	Compiler        string    `ch:"compiler"`
	CodeCommit      string    `ch:"code_commit"`
}

// heartbeatRow is a row of stored_heartbeats.
type heartbeatRow struct {
	run.Heartbeat
	ReceivedAt time.Time `ch:"received_at"`
}

// shipperRow is a row of stored_shippers.
type shipperRow struct {
	Certname      string     `ch:"certname"`
	Spool         string     `ch:"spool"`
	ReceivedAt    time.Time  `ch:"received_at"`
	Dropped       uint64     `ch:"dropped_runs"`
	LastDroppedAt *time.Time `ch:"last_dropped_at"`
	UnsentFiles   uint64     `ch:"unsent_files"`
	Paths         []string   `ch:"unsent.path"`
	Reasons       []string   `ch:"unsent.reason"`
}

func newShipperRow(s *run.Shipper, received time.Time) *shipperRow {
	row := &shipperRow{
		Certname: s.Certname, Spool: s.Spool, ReceivedAt: received,
		Dropped: s.Dropped, LastDroppedAt: run.KnownTime(s.LastDroppedAt), UnsentFiles: s.UnsentFiles,
	}
	for _, file := range s.Unsent {
		row.Paths, row.Reasons = append(row.Paths, file.Path), append(row.Reasons, file.Reason)
	}
	return row
}

func newFindingRow(of *runRow, symptom diagnose.Symptom) *findingRow {
	row := &findingRow{
		Symptom: symptom, Certname: of.Certname, StartedSecond: of.StartedSecond, TransactionHash: of.TransactionHash,
		Version: of.Fullness, Holds: true, StartedAt: *of.StartedAt, ReceivedAt: of.ReceivedAt, PuppetVersion: of.PuppetVersion,
		EndedAt: of.endedAt(), StoredAt: of.StoredAt, Environment: of.Environment,
	}
	if of.CatalogSource != diagnose.FromCache { // A cached catalog names the last code that worked, which is not to blame.
		row.Compiler, row.CodeCommit = of.Compiler, of.CodeCommit
	}
	return row
}

// endedAt is that of the runs view.
func (r *runRow) endedAt() time.Time {
	ended := r.StartedSecond.Unix()
	if r.DurationSeconds != nil {
		ended += int64(min(max(*r.DurationSeconds, 0), math.MaxUint32))
	}
	return time.Unix(min(ended, r.ReceivedAt.Unix()), 0)
}

func newRunRow(r *run.Run, d *diagnose.Diagnosis, received, stored time.Time) *runRow {
	id := r.ID()
	row := &runRow{
		Summary: d.Summary, StartedSecond: id.Second, TransactionHash: id.Transaction,
		Fullness: r.Fullness(), ReceivedAt: received, StoredAt: stored, Timings: r.Timings,
		SyncFrom: run.KnownTime(d.Sync.From), SyncTo: run.KnownTime(d.Sync.To),
		ChurnFrom: run.KnownTime(d.Churn.From), ChurnTo: run.KnownTime(d.Churn.To),
	}
	for _, slow := range r.Slowest {
		row.SlowestResource = append(row.SlowestResource, slow.Resource)
		row.SlowestSeconds = append(row.SlowestSeconds, slow.Seconds)
	}
	for _, line := range r.Logs {
		row.LogTime = append(row.LogTime, run.KnownTime(line.Time))
		row.LogLevel = append(row.LogLevel, line.Level)
		row.LogSource = append(row.LogSource, line.Source)
		row.LogMessage = append(row.LogMessage, line.Message)
		row.LogTags = append(row.LogTags, line.Tags)
		row.LogManifest = append(row.LogManifest, line.Manifest)
	}
	for _, event := range d.Events {
		row.EventType = append(row.EventType, event.Type)
		row.EventTime = append(row.EventTime, event.Time)
		row.EventLogLine = append(row.EventLogLine, event.LogLine)
		row.EventSubject = append(row.EventSubject, event.Subject)
		row.EventProperty = append(row.EventProperty, event.Property)
		row.EventOld = append(row.EventOld, event.Old)
		row.EventNew = append(row.EventNew, event.New)
		row.EventMessage = append(row.EventMessage, event.Message)
		row.EventCause = append(row.EventCause, event.Cause)
		row.EventCorrective = append(row.EventCorrective, event.Corrective)
		row.EventManifest = append(row.EventManifest, event.Manifest)
	}
	for _, drift := range d.Drift {
		row.DriftKey = append(row.DriftKey, drift.Key)
		row.DriftLost = append(row.DriftLost, drift.Lost)
		row.DriftFiles = append(row.DriftFiles, drift.Files)
		row.DriftTime = append(row.DriftTime, run.KnownTime(drift.Time))
	}
	return row
}
