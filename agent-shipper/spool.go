package shipper

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/durable"
	"github.com/runtrail/runtrail/internal/queue"
)

// The spool's layout, which docs/formats.md describes.
const (
	spoolVersion = "1"
	versionFile  = "version"
	outboxDir    = "outbox"
	ledgersDir   = "ledgers"
	setAsideDir  = "set-aside"
	batchSuffix  = ".jsonl.gz"
)

// spool is the shipper's folder: batches that wait to be sent, and ledgers of
// the files that have been read.
type spool struct {
	dir string
	// added wakes the sender.
	added    chan struct{}
	lastName int64
}

func openSpool(dir string) (*spool, error) {
	version, err := os.ReadFile(filepath.Join(dir, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = durable.Write(filepath.Join(dir, versionFile), strings.NewReader(spoolVersion+"\n"))
	} else if found := string(bytes.TrimSpace(version)); err == nil && found != spoolVersion {
		err = fmt.Errorf("%s has version %q, and this shipper knows only %s: run the newer shipper that wrote it", dir, found, spoolVersion)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range []string{outboxDir, ledgersDir, setAsideDir} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return nil, err
		}
	}
	return &spool{dir: dir, added: make(chan struct{}, 1)}, nil
}

// add returns once the batch is on disk.
func (s *spool) add(batch queue.Batch) error {
	s.lastName = max(s.lastName+1, time.Now().UnixNano())
	if err := durable.Write(s.outbox(fmt.Sprintf("%020d%s", s.lastName, batchSuffix)), bytes.NewReader(batch)); err != nil {
		return err
	}
	select {
	case s.added <- struct{}{}:
	default:
	}
	return nil
}

// waiting names the batches, oldest first, leaving out any still being written.
func (s *spool) waiting() (names []string, err error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, outboxDir))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), batchSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (s *spool) outbox(name string) string { return filepath.Join(s.dir, outboxDir, name) }

// setAside moves a batch that cannot be sent out of the others' way, and puts the reason beside it.
func (s *spool) setAside(name string, reason error) (string, error) {
	path := filepath.Join(s.dir, setAsideDir, name)
	if err := os.WriteFile(path+".reason", []byte(reason.Error()+"\n"), 0o600); err != nil {
		return "", err
	}
	return path, os.Rename(s.outbox(name), path)
}

// ledger holds the stamps of the files in one place that have been spooled.
type ledger map[stamp]bool

const stampSize = 8

// readLedger takes a lost or damaged ledger for a shorter one: all that comes of
// that is runs sent twice. For the same reason, writeLedger does not sync.
func (s *spool) readLedger(place string) ledger {
	content, _ := os.ReadFile(s.ledgerPath(place))
	stamps := ledger{}
	for entry := range slices.Chunk(content[:len(content)/stampSize*stampSize], stampSize) {
		stamps[stamp(binary.BigEndian.Uint64(entry))] = true
	}
	return stamps
}

func (s *spool) writeLedger(place string, stamps ledger) error {
	content := make([]byte, 0, len(stamps)*stampSize)
	for stamp := range stamps {
		content = binary.BigEndian.AppendUint64(content, uint64(stamp))
	}
	return os.WriteFile(s.ledgerPath(place), content, 0o600)
}

func (s *spool) ledgerPath(place string) string {
	sum := sha256.Sum256([]byte(place))
	return filepath.Join(s.dir, ledgersDir, fmt.Sprintf("%x", sum[:16]))
}
