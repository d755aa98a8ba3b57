package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/runtrail/runtrail/internal/run"
)

// Version is that of the record format. It changes only when an older reader
// would misread a newer record: adding a field does not change it.
const Version = 1

// maxDecodedSize bounds what one batch may unpack to.
const maxDecodedSize = 512 << 20

// ErrNewerVersion marks a record that only a later Runtrail can read.
var ErrNewerVersion = errors.New("it was written by a newer Runtrail: upgrade this one")

// Record is the unit of delivery: one whole run.
type Record struct {
	Version int      `json:"version"`
	Run     *run.Run `json:"run,omitempty"`
}

// Batch is one or more records, each a line of JSON in a gzip member of its own,
// so that appending one batch to another makes a batch. It is the body of a
// message, of a spool file and of an import request.
type Batch []byte

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only for a bad level.
	return compressor
}}

// Encode returns a batch of one record.
func Encode(record Record) (Batch, error) {
	record.Version = Version
	var batch bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(&batch)
	if err := errors.Join(json.NewEncoder(compressor).Encode(record), compressor.Close()); err != nil {
		return nil, fmt.Errorf("encode the run: %w", err)
	}
	return batch.Bytes(), nil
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

func (r Record) validate() error {
	if r.Version < 1 || r.Run == nil {
		return errors.New("it has no version or no run")
	}
	return r.Run.Validate()
}
