package shipper

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"log/slog"
	"time"

	"github.com/runtrail/runtrail/internal/base/ballast"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/queue"
)

// stamp tells one version of a file from another without reading it.
type stamp uint64

func stampOf(info fs.FileInfo) stamp {
	hash := fnv.New64a()
	fmt.Fprintln(hash, info.Name(), info.Size(), info.ModTime().UnixNano())
	return stamp(hash.Sum64())
}

type inputFile struct {
	path   string
	stamp  stamp
	format *format
}

// collector reads reports that are new, and spools them many to a file.
type collector struct {
	spool     *spool
	troubles  *troubles
	redaction redact.Rules
	log       *slog.Logger

	// batch is read but not spooled yet. The ledgers are written only after it is,
	// so that a crash in between repeats a run instead of losing it.
	batch   queue.Batch
	ledgers map[string]ledger

	// problems has what could not be read, by path. No ledger lists these, so they
	// are tried again once they change, and after a restart.
	problems map[string]problem

	filesRead int
	// dropBallast is set while there is a backlog of reports.
	dropBallast func()
	// busy is the time spent on new reports, as opposed to looking for them.
	busy time.Duration
}

type problem struct {
	stamp stamp
	// lasting marks bad content, which is not worth reading again until the stamp changes.
	lasting bool
}

func newCollector(config Config, spool *spool, troubles *troubles) *collector {
	return &collector{
		spool: spool, troubles: troubles, redaction: config.Redaction, log: config.Log,
		ledgers: map[string]ledger{}, problems: map[string]problem{},
	}
}

func (c *collector) collectFrom(ctx context.Context, sources []source) error {
	defer func() { c.dropBallast = nil }()
	if err := c.flush(); err != nil { // First the batch that a full spool refused.
		for _, source := range sources {
			if report, ok := source.(*lastReport); ok { // Stored reports can wait, but an agent overwrites its own.
				report.countLost(c)
			}
		}
		return err
	}
	var problems []error
	for _, source := range sources {
		err := source.poll(ctx, c)
		if errors.Is(err, errNotSpooled) {
			return err
		}
		problems = append(problems, err)
	}
	return errors.Join(append(problems, c.flush())...)
}

// collect takes all the files that a place now holds, and reads those that its
// ledger lacks. It reports whether every one of them could be read.
func (c *collector) collect(ctx context.Context, place string, files []inputFile) (complete bool, err error) {
	before, after := c.spool.readLedger(place), ledger{}
	for _, file := range files {
		if before[file.stamp] {
			after[file.stamp] = true
		}
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		if after[file.stamp] {
			continue
		}
		record, ok := c.read(ctx, file)
		if !ok {
			continue
		}
		if len(c.batch)+len(record) > queue.PackSize {
			if err := c.flush(); err != nil {
				return false, err
			}
		}
		c.batch, after[file.stamp], c.ledgers[place] = append(c.batch, record...), true, after
	}
	return len(after) == len(files), nil
}

func (c *collector) read(ctx context.Context, file inputFile) (queue.Batch, bool) {
	if known := c.problems[file.path]; known.lasting && known.stamp == file.stamp {
		return nil, false
	}
	defer c.addBusy(time.Now())
	record, err := file.format.encode(ctx, file.path, c.redaction)
	if err != nil {
		c.noteProblem(file.path, file.stamp, err)
		return nil, false
	}
	if c.filesRead++; c.dropBallast == nil && len(c.batch) > queue.PackSize/16 {
		c.dropBallast = ballast.Take()
	}
	c.forgetProblem(file.path)
	return record, true
}

// noteProblem logs a path's problem, unless it has already.
func (c *collector) noteProblem(path string, stamp stamp, err error) {
	if errors.Is(err, fs.ErrNotExist) { // Pruned since it was listed.
		return
	}
	_, fromSystem := errors.AsType[*fs.PathError](err)
	now := problem{stamp: stamp, lasting: !fromSystem}
	if before, known := c.problems[path]; !known || before != now {
		c.log.Warn("cannot read; passing over it", "path", path, "error", c.redaction.Text(withPermissionHint(err).Error()))
		c.troubles.noteUnreadable(path, withPermissionHint(err))
	}
	c.problems[path] = now
}

func (c *collector) forgetProblem(path string) {
	delete(c.problems, path)
	c.troubles.forget(path)
}

var errNotSpooled = errors.New("cannot write to the spool, so new reports wait where they are")

func (c *collector) flush() error {
	if len(c.ledgers) == 0 {
		return nil
	}
	defer c.addBusy(time.Now())
	if len(c.batch) > 0 {
		if err := c.spool.add(c.batch); err != nil {
			return fmt.Errorf("%w: %w", errNotSpooled, err)
		}
		c.batch = nil
	}
	for place, ledger := range c.ledgers {
		if err := c.spool.writeLedger(place, ledger); err != nil {
			return fmt.Errorf("%w: %w", errNotSpooled, err)
		}
		delete(c.ledgers, place)
	}
	return nil
}

func (c *collector) addBusy(since time.Time) { c.busy += time.Since(since) }

func (c *collector) resetBusy() (busy time.Duration) {
	busy, c.busy = c.busy, 0
	return busy
}

func withPermissionHint(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run the shipper as root, or in the group that owns the reports", err)
	}
	return err
}
