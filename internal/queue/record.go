package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"go.opentelemetry.io/otel/propagation"

	"github.com/runtrail/runtrail/internal/run"
)

// Version is that of the record format. It changes only when an older reader
// would misread a newer record: adding a field does not change it.
const Version = 1

// maxDecodedSize bounds what one batch may unpack to.
const maxDecodedSize = 512 << 20

// ErrNewerVersion marks a record that only a later Runtrail can read.
var ErrNewerVersion = errors.New("it was written by a newer Runtrail: upgrade this one")

// Record is the unit of delivery: one whole run, one node's labels, or a heartbeat.
type Record struct {
	Version   int            `json:"version"`
	Run       *run.Run       `json:"run,omitempty"`
	Labels    *run.Labels    `json:"labels,omitempty"`
	Heartbeat *run.Heartbeat `json:"heartbeat,omitempty"`
	// Trace holds the W3C traceparent and tracestate, if the sender traces.
	Trace propagation.MapCarrier `json:"trace,omitempty"`
}

// Batch is one or more records, each a line of JSON in a gzip member of its own,
// so that appending one batch to another makes a batch. It is the body of a
// message, of a spool file and of an import request.
type Batch []byte

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only for a bad level.
	return compressor
}}

// Encode returns a batch of the records.
func Encode(records ...Record) (Batch, error) {
	var batch bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	for _, record := range records {
		record.Version = Version
		compressor.Reset(&batch)
		if err := errors.Join(json.NewEncoder(compressor).Encode(record), compressor.Close()); err != nil {
			return nil, fmt.Errorf("encode the record: %w", err)
		}
	}
	return batch.Bytes(), nil
}

// RunRecords returns a record for each run.
func RunRecords(runs []*run.Run) []Record {
	records := make([]Record, len(runs))
	for i, r := range runs {
		records[i].Run = r
	}
	return records
}

// Decode returns the batch's records, all of them fit to be stored, or none.
func (b Batch) Decode() ([]Record, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(b))
	if err != nil {
		return nil, fmt.Errorf("unpack the batch: %w", err)
	}
	limited := &io.LimitedReader{R: unzipped, N: maxDecodedSize}
	decoder := json.NewDecoder(limited)
	var records []Record
	for {
		var record Record
		err := decoder.Decode(&record)
		switch {
		case limited.N == 0:
			return nil, fmt.Errorf("the batch unpacks to over %d MiB", maxDecodedSize>>20)
		case errors.Is(err, io.EOF) && len(records) == 0:
			return nil, errors.New("the batch holds no records")
		case errors.Is(err, io.EOF):
			return records, nil
		case record.Version > Version:
			err = ErrNewerVersion
		case err == nil:
			err = record.validate()
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", len(records)+1, err)
		}
		records = append(records, record)
	}
}

// Certname returns the node that the record is about.
func (r Record) Certname() string {
	switch {
	case r.Labels != nil:
		return r.Labels.Certname
	case r.Heartbeat != nil:
		return r.Heartbeat.Certname
	}
	return r.Run.Certname
}

func (r Record) validate() error {
	switch {
	case r.Version < 1:
		return errors.New("it has no version")
	case r.Run != nil && r.Labels == nil && r.Heartbeat == nil:
		return r.Run.Validate()
	case r.Run == nil && r.Labels != nil && r.Heartbeat == nil:
		return r.Labels.Validate()
	case r.Run == nil && r.Labels == nil && r.Heartbeat != nil:
		return r.Heartbeat.Validate()
	}
	return errors.New("it must have either a run, labels or a heartbeat")
}
