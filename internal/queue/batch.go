package queue

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
)

const (
	// maxRecordSize and maxObjects bound the memory that a record takes once it is read.
	// Encode has them too, so that whatever is acknowledged can be read back.
	maxRecordSize = 128 << 20
	maxObjects    = 2_000_000
	// maxUnpacked bounds the work that one batch can be.
	maxUnpacked = 512 << 20
)

// Batch is one or more records, each a line of JSON in a gzip member of its own,
// so that appending one batch to another makes a batch, and damage spoils only the
// record that it hits. It is the body of a message, of a spool file and of an import request.
type Batch []byte

// anyText accepts invalid UTF-8 and repeated keys, instead of refusing the run.
var anyText = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var compressors = sync.Pool{New: func() any {
	compressor, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // It fails only for a bad level.
	return compressor
}}

// Encode returns a batch of the records.
func Encode(records ...Record) (Batch, error) {
	var batch bytes.Buffer
	compressor := compressors.Get().(*gzip.Writer)
	defer compressors.Put(compressor)
	unpacked := 0
	for _, record := range records {
		record.Version = Version
		compressor.Reset(&batch)
		line := &measured{Writer: compressor}
		if err := json.MarshalWrite(line, record, anyText); err != nil {
			return nil, fmt.Errorf("encode the record: %w", err)
		}
		_, err := line.Write([]byte("\n"))
		if err := errors.Join(err, compressor.Close()); err != nil {
			return nil, fmt.Errorf("compress the record: %w", err)
		}
		unpacked += line.size
		if err := line.check(unpacked); err != nil {
			return nil, err
		}
	}
	return batch.Bytes(), nil
}

// measured counts what is written of one record's JSON.
type measured struct {
	io.Writer
	size, objects int
}

func (m *measured) Write(text []byte) (int, error) {
	m.size, m.objects = m.size+len(text), m.objects+bytes.Count(text, []byte("{"))
	return m.Writer.Write(text)
}

func (m *measured) check(unpacked int) error {
	switch {
	case m.size > maxRecordSize:
		return fmt.Errorf("%w: it is over the limit of %d MiB as JSON", ErrTooLarge, maxRecordSize>>20)
	case m.objects > maxObjects:
		return fmt.Errorf("%w: it is over the limit of %d million log lines and events", ErrTooLarge, maxObjects/1_000_000)
	case unpacked > maxUnpacked:
		return fmt.Errorf("%w: its batch is over the limit of %d MiB as JSON", ErrTooLarge, maxUnpacked>>20)
	}
	return nil
}

// Piece is a stretch of a batch, with the records in it or the reason why it cannot be read.
type Piece struct {
	Bytes   Batch
	Records []Record
	// Size is that of the records as JSON.
	Size int
	Err  error
}

// Text returns as much of the piece as can be unpacked, or all of one that never was packed.
func (p Piece) Text() []byte {
	unzipper, err := gzip.NewReader(bytes.NewReader(p.Bytes))
	if err != nil {
		return p.Bytes
	}
	text, _ := io.ReadAll(io.LimitReader(unzipper, maxUnpacked))
	return text
}

var memberStart = []byte{0x1f, 0x8b, 8}

// Pieces reads the batch a member at a time. After damage it goes on with the next member.
func (b Batch) Pieces() iter.Seq[Piece] {
	return func(yield func(Piece) bool) {
		if len(b) == 0 {
			yield(Piece{Err: errors.New("the batch holds no records")})
		}
		var reader memberReader
		for rest := b; len(rest) > 0; {
			piece := reader.next(rest)
			rest = rest[len(piece.Bytes):]
			if !yield(piece) {
				return
			}
		}
	}
}

// Decode returns the batch's records, all of them fit to be stored, or none.
func (b Batch) Decode() (records []Record, err error) {
	for piece := range b.Pieces() {
		if piece.Err != nil {
			return nil, fmt.Errorf("record %d: %w", len(records)+1, piece.Err)
		}
		records = append(records, piece.Records...)
	}
	return records, nil
}

// maxDamages is how often a reader looks for the next member before it gives up on the rest.
const maxDamages = 100

type memberReader struct {
	unzipper          gzip.Reader
	text              bytes.Buffer
	window            [4096]byte
	unpacked, damages int
}

func (m *memberReader) next(rest Batch) Piece {
	source := bytes.NewReader(rest)
	m.text.Reset()
	text := &measured{Writer: &m.text}
	err := m.unzipper.Reset(source)
	if err == nil {
		m.unzipper.Multistream(false)
		_, err = io.CopyBuffer(text, io.LimitReader(&m.unzipper, maxRecordSize+1), m.window[:])
	}
	m.unpacked += m.text.Len()
	if tooLarge := text.check(m.unpacked); tooLarge != nil {
		return Piece{Bytes: rest, Err: tooLarge}
	}
	if err != nil {
		m.damages++
		if next := bytes.Index(rest[1:], memberStart); next >= 0 && m.damages < maxDamages {
			rest = rest[:1+next]
		}
		return Piece{Bytes: rest, Err: fmt.Errorf("it is damaged, and cannot be unpacked (%w)", err)}
	}
	piece := Piece{Bytes: rest[:len(rest)-source.Len()], Size: m.text.Len()}
	piece.Records, piece.Err = decodeLines(m.text.Bytes())
	if m.text.Len() > PackSize { // Or it would be held while the record is stored.
		m.text = bytes.Buffer{}
	}
	return piece
}

// decodeLines takes several, since someone who mends a batch by hand will zip them together.
func decodeLines(text []byte) (records []Record, err error) {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text), anyText); ; {
		var record Record
		err := json.UnmarshalDecode(decoder, &record)
		if errors.Is(err, io.EOF) {
			break
		}
		if record.Version > Version {
			err = ErrNewerVersion
		} else if err == nil {
			err = record.validate()
		}
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return nil, errors.New("it holds no records")
	}
	return records, nil
}
