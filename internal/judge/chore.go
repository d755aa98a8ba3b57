package judge

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
)

// news is what no pass has seen yet.
type news struct {
	// storedSince is at or before the stored_at of its rows, and earliest is the first start among its runs.
	storedSince, earliest time.Time
}

func (n news) and(more news) news {
	return news{earlier(n.storedSince, more.storedSince), earlier(n.earliest, more.earliest)}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// chore keeps some tables up to date, and takes a bounded share of the time for it.
type chore struct {
	what string
	work func(context.Context, news) error
	// gatherWait lets the runs that arrive together share a pass.
	gatherWait time.Duration
	// It rests restRatio times as long as a pass took, and at most maxRest.
	restRatio int
	maxRest   time.Duration
	// credit is how much rest it can save up while idle, so that a quiet server is quick.
	credit time.Duration

	// passing keeps an earlier pass from writing after a later one.
	passing *sync.Mutex
	wake    chan struct{}
	failing atomic.Bool

	mu sync.Mutex
	// Either may be nil.
	waiting, inHand *news
}

func (c *chore) follow(ctx context.Context, log *slog.Logger) {
	for rested := time.Now().Add(-c.credit); pace.Sleep(ctx, time.Until(rested)); {
		select {
		case <-ctx.Done():
			return
		case <-c.wake:
		}
		if !pace.Sleep(ctx, c.gatherWait) {
			return
		}
		took, err := c.pass(ctx)
		if wasFailing := c.failing.Swap(err != nil); err != nil && !wasFailing && ctx.Err() == nil {
			log.Error("the dashboard is falling behind; trying again", "error", err)
		}
		rest := min(max(time.Until(rested), -c.credit)+time.Duration(c.restRatio)*took, c.maxRest)
		if err != nil {
			rest = min(max(rest, time.Second), time.Minute)
		}
		rested = time.Now().Add(rest)
	}
}

func (c *chore) note(n news) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting != nil {
		n = n.and(*c.waiting)
	}
	c.waiting = &n
	pace.Wake(c.wake)
}

// take puts down what was in hand, and picks up what waits if it is asked to.
func (c *chore) take(next bool) *news {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inHand = nil; next {
		c.inHand, c.waiting = c.waiting, nil
	}
	return c.inHand
}

// doneUntil lowers a time to one before which it has seen all that was stored.
func (c *chore) doneUntil(t time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range []*news{c.waiting, c.inHand} {
		if n != nil {
			t = earlier(t, n.storedSince)
		}
	}
	return t
}

func (c *chore) pass(ctx context.Context) (took time.Duration, err error) {
	c.passing.Lock()
	defer c.passing.Unlock()
	defer c.take(false)
	n, began := c.take(true), time.Now()
	if n == nil {
		return 0, nil
	}
	if err = c.work(ctx, *n); err != nil {
		c.note(*n)
		err = fmt.Errorf("bring %s up to date: %w", c.what, err)
	}
	return time.Since(began), err
}
