package queue

import (
	"errors"

	"go.opentelemetry.io/otel/propagation"

	"github.com/runtrail/runtrail/internal/run"
)

// Version is that of the record format. It changes only when an older reader
// would misread a newer record: adding a field does not change it.
const Version = 1

// ErrNewerVersion marks a record that only a later Runtrail can read.
var ErrNewerVersion = errors.New("it was written by a newer Runtrail: upgrade this one")

// Record is the unit of delivery: one whole run, one node's labels, a heartbeat, a shipper's troubles,
// what a server logged of a compile, or when a host's certificates expire.
type Record struct {
	Version   int            `json:"version"`
	Run       *run.Run       `json:"run,omitempty"`
	Labels    *run.Labels    `json:"labels,omitempty"`
	Heartbeat *run.Heartbeat `json:"heartbeat,omitempty"`
	Shipper   *run.Shipper   `json:"shipper,omitempty"`

	Compile      *run.Compile      `json:"compile,omitempty"`
	Certificates *run.Certificates `json:"certificates,omitempty"`
	// Imported marks a run that came by an import, and so need not be a new one.
	Imported bool `json:"imported,omitempty"`
	// Trace holds the W3C traceparent and tracestate, if the sender traces.
	Trace propagation.MapCarrier `json:"trace,omitempty"`
}

// RunRecords returns a record for each run.
func RunRecords(runs []*run.Run) []Record {
	records := make([]Record, len(runs))
	for i, r := range runs {
		records[i].Run = r
	}
	return records
}

// Certname returns the node that the record is about. Only a compile can be about none.
func (r Record) Certname() string { return *r.certname() }

// Confine sets the record's certname to the sender's, so that no node can pose as another. A run keeps its own as ReportedHost.
func (r Record) Confine(sender string) {
	if r.Run != nil && r.Run.Certname != sender {
		r.Run.ReportedHost = r.Run.Certname
	}
	if r.Compile != nil {
		r.Compile.Compiler = sender
	}
	*r.certname() = sender
}

func (r Record) certname() *string {
	switch {
	case r.Labels != nil:
		return &r.Labels.Certname
	case r.Heartbeat != nil:
		return &r.Heartbeat.Certname
	case r.Shipper != nil:
		return &r.Shipper.Certname
	case r.Compile != nil:
		return &r.Compile.Certname
	case r.Certificates != nil:
		return &r.Certificates.Certname
	}
	return &r.Run.Certname
}

func (r Record) validate() error {
	var contents []interface{ Validate() error }
	if r.Run != nil {
		contents = append(contents, r.Run)
	}
	if r.Labels != nil {
		contents = append(contents, r.Labels)
	}
	if r.Heartbeat != nil {
		contents = append(contents, r.Heartbeat)
	}
	if r.Shipper != nil {
		contents = append(contents, r.Shipper)
	}
	if r.Compile != nil {
		contents = append(contents, r.Compile)
	}
	if r.Certificates != nil {
		contents = append(contents, r.Certificates)
	}
	switch {
	case r.Version < 1:
		return errors.New("it has no version")
	case len(contents) != 1:
		return errors.New("it must have either a run, labels, a heartbeat, a shipper, a compile or certificates")
	}
	return contents[0].Validate()
}
