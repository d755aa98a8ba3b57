package rows

import (
	"time"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

// Finding is a row of stored_findings. The version of a run's own is the run's fullness, and that of a compared one counts the
// judge's changes to it. The two never meet, since no run has a kind as both. Of two rows with one version, the later holds.
type Finding struct {
	diagnose.Symptom
	Certname        string    `ch:"certname"`
	StartedSecond   time.Time `ch:"started_second"`
	TransactionHash uint32    `ch:"transaction_hash"`
	Version         uint64    `ch:"version"`
	Compared        bool      `ch:"compared"`
	Holds           bool      `ch:"holds"`
	OfPreview       bool      `ch:"of_preview"`
	StartedAt       time.Time `ch:"started_at"`
	EndedAt         time.Time `ch:"ended_at"`
	ReceivedAt      time.Time `ch:"received_at"`
	StoredAt        time.Time `ch:"stored_at"`
	Environment     string    `ch:"environment"`
	OtherRunID      string    `ch:"other_run_id"`
	AcrossRuns      bool      `ch:"across_runs"`
	PuppetVersion   string    `ch:"puppet_version"`
	Compiler        string    `ch:"compiler"`
	CodeCommit      string    `ch:"code_commit"`
}

// FindingKey is what a [Finding] replaces another by.
type FindingKey struct {
	run.ID
	Kind, Subject string
}

// Key returns the row's.
func (f *Finding) Key() FindingKey {
	return FindingKey{run.ID{Certname: f.Certname, Second: f.StartedSecond.UTC(), Transaction: f.TransactionHash}, f.Kind, f.Subject}
}

func newFinding(of *Run, symptom diagnose.Symptom) *Finding {
	row := &Finding{
		Symptom: symptom, Certname: of.Certname, StartedSecond: of.StartedSecond, TransactionHash: of.TransactionHash,
		Version: of.Fullness, Holds: true, StartedAt: *of.StartedAt, ReceivedAt: of.ReceivedAt, PuppetVersion: of.PuppetVersion,
		EndedAt: of.endedAt(), StoredAt: of.StoredAt, Environment: of.Environment,
	}
	if of.CatalogSource != diagnose.FromCache { // A cached catalog names the last code that worked, which is not to blame.
		row.Compiler, row.CodeCommit = of.Compiler, of.CodeCommit
	}
	return row
}
