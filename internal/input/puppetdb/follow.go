package puppetdb

import (
	"context"
	"log/slog"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
)

const (
	// nearReach covers a clock that is set for the wrong zone, and PuppetDB's hourly retries of a command.
	nearReach = 24 * time.Hour
	// sweepSpeed is how much faster than the clock a sweep moves. A round of
	// two weeks takes under six hours, long before a late report can expire.
	sweepSpeed = 60
	// recheckInterval is how often refused reports are tried again, and all nodes' facts are looked at.
	recheckInterval = time.Hour
)

// follower finds new reports with a poll of the last minutes. Those that a wrong clock or a delay puts
// elsewhere are found by two sweeps, which go round the last day and the whole history a step at a time.
type follower struct {
	*Copier
	// stride is how much of the history a sweep's step covers.
	stride time.Duration
	// near and whole are what is left of each sweep's round, or nil between rounds.
	near, whole *span
	recheckedAt time.Time
}

// Follow goes on from [Copier.Copy] at every interval until ctx ends, and waits out failures on either side.
func (c *Copier) Follow(ctx context.Context, interval time.Duration, log *slog.Logger) {
	f := c.follower(interval)
	for failing := false; pace.Sleep(ctx, interval); {
		before := c.To.Counts().Stored
		err := f.step(ctx)
		switch stored := c.To.Counts().Stored - before; {
		case ctx.Err() != nil:
		case err != nil && !failing:
			log.Warn("cannot copy from PuppetDB; trying again until it works", "error", err)
		case err == nil && (stored > 0 || failing):
			log.Info("copied from PuppetDB", "runs", stored)
		}
		failing = err != nil
	}
}

func (c *Copier) follower(interval time.Duration) *follower {
	return &follower{Copier: c, stride: sweepSpeed * interval, recheckedAt: time.Now()}
}

// step makes one poll, and one step of each sweep.
func (f *follower) step(ctx context.Context) error {
	if time.Since(f.recheckedAt) >= recheckInterval {
		clear(f.postponed)
		f.newestFacts, f.recheckedAt = watermark{}, time.Now()
	}
	if err := f.pass(ctx, f.around(overlap)); err != nil {
		return err
	}
	if f.near == nil {
		f.near = new(f.around(nearReach))
	}
	if f.whole == nil {
		f.whole = &span{}
	}
	var err error
	if f.near, err = f.sweep(ctx, f.near); err == nil {
		f.whole, err = f.sweep(ctx, f.whole)
	}
	return err
}

// around returns the span from reach before the newest report to reach after now.
func (f *follower) around(reach time.Duration) span {
	from := f.newestReport.minus(reach)
	if from.IsZero() && !f.Since.IsZero() {
		from = f.Since.Add(-reach)
	}
	return span{from, time.Now().Add(reach)}
}

// sweep copies pages until they cover a stride, and returns what is left of the round.
// So the time that a round takes does not grow with the fleet, nor a step's cost with the history.
func (f *follower) sweep(ctx context.Context, rest *span) (*span, error) {
	var goal time.Time
	for rest != nil && (goal.IsZero() || rest.before.After(goal)) {
		page, next, err := f.From.page(ctx, *rest)
		if err == nil {
			err = f.copyPage(ctx, page)
		}
		if err != nil {
			return rest, err
		}
		if goal.IsZero() && len(page) > 0 {
			goal = page[0].Produced.Add(-f.stride)
		}
		rest = next
	}
	return rest, nil
}
