package shipper

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
)

// The spool's layout, which docs/formats.md describes.
const (
	spoolVersion = "1"
	outboxDir    = "outbox"
	ledgersDir   = "ledgers"
	setAsideDir  = "set-aside"
	troublesFile = "troubles"
	// retentionFile has the server's retention, as last heard.
	retentionFile = "retention"
	// doubtFile marks that a batch was set aside, so the ledgers list a file that was not sent.
	doubtFile   = "doubt"
	batchSuffix = ".jsonl.gz"
	// relaySuffix ends the name of a batch of other nodes' records, which must never pass for this one's.
	relaySuffix  = ".relay" + batchSuffix
	reasonSuffix = ".reason"
)

// spool is the shipper's folder: batches that wait to be sent, and ledgers of
// the files that have been read.
type spool struct {
	io.Closer
	dir string
	// limit is the size at which the outbox takes no more. Zero is none.
	limit  int64
	suffix string
	// added wakes the sender.
	added    chan struct{}
	lastName int64
}

func openSpool(config Config) (*spool, error) {
	dir, err := filepath.Abs(config.SpoolDir)
	if err != nil {
		return nil, err
	}
	lock, err := durable.Own(dir, spoolVersion, outboxDir, ledgersDir, setAsideDir)
	switch {
	case errors.Is(err, durable.ErrInUse):
		return nil, fmt.Errorf("the spool %w by another shipper: stop that one, or choose another folder with --spool", err)
	case errors.Is(err, durable.ErrOtherVersion), errors.Is(err, durable.ErrOtherOwner):
		return nil, fmt.Errorf("the spool %w", err)
	case err != nil:
		return nil, fmt.Errorf("open the spool: %w; choose a folder that this user can write with --spool", err)
	}
	s := &spool{Closer: lock, dir: dir, limit: config.SpoolLimit, suffix: batchSuffix, added: make(chan struct{}, 1)}
	if config.relays() {
		s.suffix = relaySuffix
	}
	s.tidy()
	return s, nil
}

var halfWritten = regexp.MustCompile(regexp.QuoteMeta(batchSuffix) + `\d+$`)

// tidy removes what a crash left half written, and gives what was set aside another try.
// What it cannot do leaves things as they were.
func (s *spool) tidy() {
	for _, name := range s.names(outboxDir) {
		if halfWritten.MatchString(name) {
			_ = os.Remove(s.outbox(name))
		}
	}
	for _, name := range s.names(setAsideDir) {
		path := filepath.Join(s.dir, setAsideDir, name)
		if strings.HasSuffix(name, reasonSuffix) {
			_ = os.Remove(path)
		} else if strings.HasSuffix(name, batchSuffix) {
			_ = os.Rename(path, s.outbox(name))
		}
	}
}

func (s *spool) names(folder string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, folder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// add returns once the batch is on disk. A full spool refuses it, and drops nothing that it has.
func (s *spool) add(batch queue.Batch) error {
	if s.limit > 0 && s.size() >= s.limit {
		return fmt.Errorf("it is at its --spool-limit of %s", humanize.IBytes(uint64(s.limit)))
	}
	s.lastName = max(s.lastName+1, time.Now().UnixNano())
	if err := durable.Write(s.outbox(fmt.Sprintf("%020d%s", s.lastName, s.suffix)), bytes.NewReader(batch)); err != nil {
		return err
	}
	pace.Wake(s.added)
	return nil
}

func (s *spool) size() (size int64) {
	for _, name := range s.names(outboxDir) {
		if info, err := os.Stat(s.outbox(name)); err == nil {
			size += info.Size()
		}
	}
	return size
}

func isRelayed(name string) bool { return strings.HasSuffix(name, relaySuffix) }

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

const setAsideAdvice = "a restart tries it again; if it is damaged, stop the shipper and delete it and the spool's ledgers folder, to send again all reports that are still there"

// setAside moves a batch that cannot be sent out of the others' way, and puts the reason beside it.
func (s *spool) setAside(name string, reason error) (string, error) {
	path := filepath.Join(s.dir, setAsideDir, name)
	_ = os.WriteFile(path+reasonSuffix, []byte(reason.Error()+"\n"), 0o600) // A full disk must not keep it in the way.
	_ = os.WriteFile(s.doubtPath(), nil, 0o600)
	return path, os.Rename(s.outbox(name), path)
}

// setAsideReasons returns why each batch was set aside, by its path.
func (s *spool) setAsideReasons() map[string]string {
	reasons := map[string]string{}
	for _, name := range s.names(setAsideDir) {
		if path := filepath.Join(s.dir, setAsideDir, name); strings.HasSuffix(name, batchSuffix) {
			reason, _ := os.ReadFile(path + reasonSuffix)
			reasons[path] = string(bytes.TrimSpace(reason))
		}
	}
	return reasons
}
