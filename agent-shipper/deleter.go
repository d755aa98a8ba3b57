package shipper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const (
	// sweepAge outlasts the minute by which Puppet names a report, and in which another can replace it.
	sweepAge = 2 * time.Minute
	// askInterval is how long the server's word on its retention holds.
	askInterval = 10 * time.Second
	// refusedInterval is far longer, because an older server sets each question aside as a bad message.
	refusedInterval = time.Hour
)

// deleter deletes the stored reports that the server has and keeps: those that a ledger lists, at a time when nothing
// is left in the spool, and that are within its retention. So one that could not be read or sent is never deleted.
type deleter struct {
	reports *folder
	spool   *spool
	link    *link
	log     *slog.Logger

	// retention is known unless untold says why not. Either holds until askAt.
	retention queue.Retention
	askError  error
	askAt     time.Time
	// tooOld has the reports that need not be read again.
	tooOld map[storedReport]bool
}

type storedReport struct {
	in    *folder
	stamp stamp
}

// newDeleter returns nil unless the shipper is to delete.
func newDeleter(config Config, sources []source, spool *spool, link *link) (s *deleter, err error) {
	for _, source := range sources {
		if reports, ok := source.(*folder); ok && config.DeleteSent {
			s = &deleter{reports: reports, spool: spool, link: link, log: config.Log, tooOld: map[storedReport]bool{}}
		}
	}
	if s != nil && spool.isInDoubt() {
		err = spool.forgetLedgers()
	}
	return s, err
}

// sweep must not run beside the collector, which could add to a ledger meanwhile.
func (s *deleter) sweep(ctx context.Context) error {
	if s == nil || s.link.isFailing() { // The sender complains of that.
		return nil
	}
	// It looks in the order in which a batch moves, so that it misses none.
	if waiting, err := s.spool.waiting(); err != nil || len(waiting) > 0 {
		return err
	}
	if s.spool.isInDoubt() {
		return errors.New("--delete-sent waits, because a spool file was set aside: once that is mended, restart the shipper, which sends what is left again")
	}
	if err := s.learnRetention(ctx); err != nil {
		return fmt.Errorf("--delete-sent waits: %w", err)
	}
	known := len(s.tooOld)
	err := s.sweepBelow(ctx, s.reports)
	if kept := len(s.tooOld) - known; kept > 0 {
		s.log.Warn("--delete-sent keeps the reports that are older than the server's --retention, since the server does not; lengthen that to have them sent again, or delete them yourself",
			"reports", kept, "retention", s.retention.String())
	}
	if err != nil {
		return fmt.Errorf("--delete-sent: %w; the shipper must be allowed to write there, under systemd with ReadWritePaths and CAP_DAC_OVERRIDE", err)
	}
	return nil
}

// learnRetention has every report sent again if the server now keeps some that it would have dropped.
func (s *deleter) learnRetention(ctx context.Context) error {
	if time.Now().Before(s.askAt) {
		return s.askError
	}
	if s.retention, s.askError = s.link.askRetention(ctx); errors.Is(s.askError, queue.ErrRetentionUntold) {
		s.askAt = time.Now().Add(refusedInterval)
	}
	if s.askError != nil {
		return s.askError
	}
	path := filepath.Join(s.spool.dir, retentionFile)
	noted, _ := os.ReadFile(path)
	before, _ := time.ParseDuration(string(noted)) // Without one, nothing has been kept for being too old.
	if s.retention.Outlasts(queue.Retention(before)) {
		s.log.Info("the server's --retention has grown; sending the reports that are left again")
		if err := s.spool.forgetLedgers(); err != nil {
			return err
		}
		s.reports.children, s.reports.modified, s.tooOld = nil, time.Time{}, map[storedReport]bool{}
	}
	if now := time.Duration(s.retention); now != before {
		if err := durable.Write(path, strings.NewReader(now.String())); err != nil {
			return err
		}
	}
	s.askAt = time.Now().Add(askInterval)
	return nil
}

// sweepBelow goes on past a failure, and returns the first.
func (s *deleter) sweepBelow(ctx context.Context, f *folder) (failure error) {
	if !f.sweepAt.IsZero() && !time.Now().Before(f.sweepAt) && ctx.Err() == nil {
		if failure = s.sweepIn(f); failure != nil {
			f.sweepAt = time.Now()
		}
	}
	for _, child := range f.children {
		if err := s.sweepBelow(ctx, child); failure == nil {
			failure = err
		}
	}
	return failure
}

func (s *deleter) sweepIn(f *folder) error {
	f.sweepAt = time.Time{}
	entries, _ := os.ReadDir(f.path) // The collector complains of one that cannot be read.
	sent := s.spool.readLedger(f.place())
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !sent[stampOf(info)] || s.tooOld[storedReport{f, stampOf(info)}] {
			continue
		}
		if time.Since(info.ModTime()) < sweepAge {
			f.sweepAt = time.Now().Add(sweepAge)
		} else if err := s.deleteIfKept(path, storedReport{f, stampOf(info)}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// deleteIfKept reads the report, because the server goes by the run's own time, which a file's need not be near.
func (s *deleter) deleteIfKept(path string, report storedReport) error {
	if s.retention == 0 {
		return os.Remove(path)
	}
	text, err := puppet.ReadFileText(path)
	if err != nil {
		return err
	}
	runs, err := puppet.ParseReports(text)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(r *run.Run) bool { return s.retention.Expired(r.StartedAt) }) {
		s.tooOld[report] = true
		return nil
	}
	return os.Remove(path)
}
