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
	// sweepAge is the least age for deleting. Puppet names reports by the minute, so a newer one can still be replaced.
	sweepAge = 2 * time.Minute
	// askInterval is how often to ask the server for its retention.
	askInterval = 10 * time.Second
	// refusedInterval is far longer, because an older server sets each question aside as a bad message.
	refusedInterval = time.Hour
)

// deleter carries out --delete-sent. It deletes a report only if a ledger lists it, the spool is
// empty and the server keeps runs of its age. So one that could not be read or sent is never deleted.
type deleter struct {
	reports *folder
	spool   *spool
	link    *link
	log     *slog.Logger

	// retention and askError are the result of the last request, which is repeated at askAt.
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
func newDeleter(config Config, sources []source, spool *spool, link *link) (d *deleter, err error) {
	for _, source := range sources {
		if reports, ok := source.(*folder); ok && config.DeleteSent {
			d = &deleter{reports: reports, spool: spool, link: link, log: config.Log, tooOld: map[storedReport]bool{}}
		}
	}
	if d != nil && spool.isInDoubt() {
		err = spool.forgetLedgers()
	}
	return d, err
}

// sweep must not run beside the collector, which could add to a ledger meanwhile.
func (d *deleter) sweep(ctx context.Context) error {
	if d == nil || d.link.isFailing() { // The sender logs that.
		return nil
	}
	// Check the outbox before the set-aside folder, so that a batch that moves between them is seen.
	if waiting, err := d.spool.waiting(); err != nil || len(waiting) > 0 {
		return err
	}
	if d.spool.isInDoubt() {
		return errors.New("--delete-sent waits, because a spool file was set aside: once that is mended, restart the shipper, which sends what is left again")
	}
	if err := d.learnRetention(ctx); err != nil {
		return fmt.Errorf("--delete-sent waits: %w", err)
	}
	known := len(d.tooOld)
	err := d.sweepBelow(ctx, d.reports)
	if kept := len(d.tooOld) - known; kept > 0 {
		d.log.Warn("--delete-sent keeps the reports that are older than the server's --retention, since the server does not; lengthen that to have them sent again, or delete them yourself",
			"reports", kept, "retention", d.retention.String())
	}
	if err != nil {
		return fmt.Errorf("--delete-sent: %w; the shipper must be allowed to write there, under systemd with ReadWritePaths and CAP_DAC_OVERRIDE", err)
	}
	return nil
}

// learnRetention asks the server. If its retention has grown, the reports that are left are sent again.
func (d *deleter) learnRetention(ctx context.Context) error {
	if time.Now().Before(d.askAt) {
		return d.askError
	}
	if d.retention, d.askError = d.link.askRetention(ctx); errors.Is(d.askError, queue.ErrRetentionUntold) {
		d.askAt = time.Now().Add(refusedInterval)
	}
	if d.askError != nil {
		return d.askError
	}
	path := filepath.Join(d.spool.dir, retentionFile)
	noted, _ := os.ReadFile(path)
	before, _ := time.ParseDuration(string(noted)) // Zero, if the file is missing.
	if d.retention.Outlasts(queue.Retention(before)) {
		d.log.Info("the server's --retention has grown; sending the reports that are left again")
		if err := d.spool.forgetLedgers(); err != nil {
			return err
		}
		d.reports.children, d.reports.modified, d.tooOld = nil, time.Time{}, map[storedReport]bool{}
	}
	if now := time.Duration(d.retention); now != before {
		if err := durable.Write(path, strings.NewReader(now.String())); err != nil {
			return err
		}
	}
	d.askAt = time.Now().Add(askInterval)
	return nil
}

// sweepBelow goes on past a failure, and returns the first.
func (d *deleter) sweepBelow(ctx context.Context, f *folder) (failure error) {
	if !f.sweepAt.IsZero() && !time.Now().Before(f.sweepAt) && ctx.Err() == nil {
		if failure = d.sweepIn(f); failure != nil {
			f.sweepAt = time.Now()
		}
	}
	for _, child := range f.children {
		if err := d.sweepBelow(ctx, child); failure == nil {
			failure = err
		}
	}
	return failure
}

func (d *deleter) sweepIn(f *folder) error {
	f.sweepAt = time.Time{}
	entries, _ := os.ReadDir(f.path) // The collector logs a folder that cannot be read.
	sent := d.spool.readLedger(f.place())
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !sent[stampOf(info)] || d.tooOld[storedReport{f, stampOf(info)}] {
			continue
		}
		if time.Since(info.ModTime()) < sweepAge {
			f.sweepAt = time.Now().Add(sweepAge)
		} else if err := d.deleteIfKept(path, storedReport{f, stampOf(info)}); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// deleteIfKept reads the report, because the server goes by the run's own time, which a file's need not be near.
func (d *deleter) deleteIfKept(path string, report storedReport) error {
	if d.retention == 0 {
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
	if slices.ContainsFunc(runs, func(r *run.Run) bool { return d.retention.Expired(r.StartedAt) }) {
		d.tooOld[report] = true
		return nil
	}
	return os.Remove(path)
}
