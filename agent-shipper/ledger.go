package shipper

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// ledger lists the files of one folder that have been spooled, so that a restart does not send them again.
type ledger map[stamp]bool

const stampSize = 8

// readLedger ignores errors, since a lost or damaged ledger only means that runs are
// sent twice. For the same reason, writeLedger does not sync.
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

// isInDoubt reports whether a batch was ever set aside. If so, a ledger can list a file that was never sent.
func (s *spool) isInDoubt() bool {
	_, err := os.Stat(s.doubtPath())
	return err == nil || len(s.setAsideReasons()) > 0
}

// forgetLedgers makes the shipper send every file again. It removes doubtFile last, in case it is interrupted.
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
