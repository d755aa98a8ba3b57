package rows

import (
	"time"

	"github.com/runtrail/runtrail/internal/run"
)

// Label is a row of stored_labels.
type Label struct {
	Certname    string    `ch:"certname"`
	Name        string    `ch:"name"`
	Value       string    `ch:"value"`
	CollectedAt time.Time `ch:"collected_at"`
	StoredAt    time.Time `ch:"stored_at"`
}

// Heartbeat is a row of stored_heartbeats.
type Heartbeat struct {
	run.Heartbeat
	ReceivedAt time.Time `ch:"received_at"`
}

// Certificate is a row of stored_certificates.
type Certificate struct {
	run.Certificate
	Certname string    `ch:"certname"`
	ReadAt   time.Time `ch:"read_at"`
	StoredAt time.Time `ch:"stored_at"`
}

// Shipper is a row of stored_shippers.
type Shipper struct {
	Certname      string     `ch:"certname"`
	Spool         string     `ch:"spool"`
	ReceivedAt    time.Time  `ch:"received_at"`
	Dropped       uint64     `ch:"dropped_runs"`
	LastDroppedAt *time.Time `ch:"last_dropped_at"`
	UnsentFiles   uint64     `ch:"unsent_files"`
	Paths         []string   `ch:"unsent.path"`
	Reasons       []string   `ch:"unsent.reason"`
}

// NewShipper returns the row of a shipper's troubles.
func NewShipper(s *run.Shipper, received time.Time) *Shipper {
	row := &Shipper{
		Certname: s.Certname, Spool: s.Spool, ReceivedAt: received,
		Dropped: s.Dropped, LastDroppedAt: run.KnownTime(s.LastDroppedAt), UnsentFiles: s.UnsentFiles,
	}
	for _, file := range s.Unsent {
		row.Paths, row.Reasons = append(row.Paths, file.Path), append(row.Reasons, file.Reason)
	}
	return row
}

// Refusal is a row of stored_refusals.
type Refusal struct {
	FirstAt time.Time `ch:"first_at"`
	LastAt  time.Time `ch:"last_at"`
	Sender  string    `ch:"sender"`
	Status  uint16    `ch:"status"`
	Reason  string    `ch:"reason"`
	Reports uint64    `ch:"reports"`
}
