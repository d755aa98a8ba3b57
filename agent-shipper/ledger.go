package shipper

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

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

func (s *spool) doubtPath() string { return filepath.Join(s.dir, ledgersDir, doubtFile) }

// isInDoubt reports whether a ledger can list a file that was never sent, although the outbox is empty.
func (s *spool) isInDoubt() bool {
	_, err := os.Stat(s.doubtPath())
	return err == nil || len(s.setAsideReasons()) > 0
}

// forgetLedgers has every file sent again. The doubt goes last, in case this is interrupted.
func (s *spool) forgetLedgers() error {
	for _, name := range s.names(ledgersDir) {
		if name != doubtFile {
			if err := os.Remove(filepath.Join(s.dir, ledgersDir, name)); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.doubtPath())
}
