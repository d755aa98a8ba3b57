package serverlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// ErrNoEntries marks a file that is empty, or has only the beginning of a line.
var ErrNoEntries = errors.New("it has no entries yet")

// headSize is how far into a file its first entry is looked for.
const headSize = 256 << 10

// Head is a log's first entry, by which it is known again after it has been renamed or compressed.
type Head struct {
	At  time.Time `json:"at"`
	Sum uint32    `json:"sum"`
}

// Is reports whether both are of one log.
func (h Head) Is(other Head) bool { return h.Sum == other.Sum }

// ReadHead fails with [ErrNoEntries] or [ErrOtherLayout] if the file has none.
func ReadHead(path string, zone *time.Location) (head Head, err error) {
	log, err := Open(path, 0)
	if err != nil {
		return head, err
	}
	defer log.Close()
	found := errors.New("found")
	read, err := Scan(io.LimitReader(log, headSize), false, func(e Entry, _ int64) error {
		if e.Thread == "" { // Without it no line can be tied to its node.
			return ErrOtherLayout
		}
		first, _, _ := strings.Cut(e.Message, "\n")
		head = Head{e.At(zone), crc32.ChecksumIEEE(fmt.Append(nil, e.Time, e.Thread, first))}
		return found
	})
	switch {
	case errors.Is(err, found):
		return head, nil
	case err != nil:
		return head, err
	case read == 0:
		return head, ErrNoEntries
	}
	return head, ErrOtherLayout
}

// Recognise reports whether a file is a server's log as the server wrote it, which begins with an entry.
// A report or a paste that quotes some is not.
func Recognise(path string, zone *time.Location) (Head, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // A pipe can be read only once.
		return Head{}, false
	}
	log, err := Open(path, 0)
	if err != nil {
		return Head{}, false
	}
	defer log.Close()
	start := make([]byte, maxHeader)
	length, _ := io.ReadFull(log, start)
	first, _, _ := strings.Cut(string(start[:length]), "\n")
	if e := entryOf(first); e == nil || !strings.HasPrefix(first, e.Time) {
		return Head{}, false
	}
	head, err := ReadHead(path, zone)
	return head, err == nil
}

// Open returns a log, gzipped or not, from an offset in its text on.
func Open(path string, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := unpacked(file, offset)
	if err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, nil
}

func unpacked(file *os.File, offset int64) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		_, err := file.Seek(offset, io.SeekStart)
		return file, err
	}
	text, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil && !errors.Is(err, io.EOF) { // A copy may have missed the last lines.
		return nil, err
	}
	return text, nil
}
