package shipper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// sweepAge outlasts the minute by which Puppet names a report, and in which another can replace it.
const sweepAge = 2 * time.Minute

// sweeper deletes the stored reports that the queue has: those that a ledger lists, at a time
// when nothing is left in the spool. So one that could not be read or sent is never deleted.
type sweeper struct {
	reports *folder
	spool   *spool
}

// newSweeper returns nil unless the shipper is to delete.
func newSweeper(config Config, sources []source, spool *spool) (s *sweeper, err error) {
	for _, source := range sources {
		if reports, ok := source.(*folder); ok && config.DeleteSent && reports.format.flag == reportFormat.flag {
			s = &sweeper{reports, spool}
		}
	}
	if s != nil && spool.isInDoubt() {
		err = spool.forgetLedgers()
	}
	return s, err
}

// sweep must not run beside the collector, which could add to a ledger meanwhile.
func (s *sweeper) sweep(ctx context.Context) error {
	if s == nil {
		return nil
	}
	// It looks in the order in which a batch moves, so that it misses none.
	if waiting, err := s.spool.waiting(); err != nil || len(waiting) > 0 {
		return err
	}
	if s.spool.isInDoubt() {
		return errors.New("--delete-sent waits, because a spool file was set aside: once that is mended, restart the shipper, which sends what is left again")
	}
	if err := s.sweepBelow(ctx, s.reports); err != nil {
		return fmt.Errorf("--delete-sent: %w; the shipper must be allowed to write there, under systemd with ReadWritePaths and CAP_DAC_OVERRIDE", err)
	}
	return nil
}

// sweepBelow goes on past a failure, and returns the first.
func (s *sweeper) sweepBelow(ctx context.Context, f *folder) (failure error) {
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

func (s *sweeper) sweepIn(f *folder) error {
	f.sweepAt = time.Time{}
	entries, _ := os.ReadDir(f.path) // The collector complains of one that cannot be read.
	sent := s.spool.readLedger(f.place())
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !sent[stampOf(info)] {
			continue
		}
		if time.Since(info.ModTime()) < sweepAge {
			f.sweepAt = time.Now().Add(sweepAge)
		} else if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
