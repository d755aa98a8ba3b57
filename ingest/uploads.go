package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/internal/input/puppet"
)

const (
	// maxHeld bounds all the bodies that are arriving, or waiting for their turn. A report is
	// held compressed, to about a tenth, and a slow client takes only what it has sent.
	maxHeld = 256 << 20
	// largeReport is where a report begins to count against memory more than against a core.
	largeReport = 4 << 20
)

var errBusy = fmt.Errorf("the uploads in progress are at their limit of %d MiB", maxHeld>>20)

// uploads bounds the memory that requests take. Reading a report takes many times its size.
type uploads struct {
	held *semaphore.Weighted
	// Small reports take turns by core and large ones by size, so that no small one waits behind a large one.
	small, large *semaphore.Weighted
}

func newUploads() *uploads {
	return &uploads{
		held:  semaphore.NewWeighted(maxHeld),
		small: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))), large: semaphore.NewWeighted(puppet.MaxSize),
	}
}

// inTurn takes in a whole report, and then waits for its turn to hand the text to read.
func (u *uploads) inTurn(ctx context.Context, body io.Reader, read func(text []byte) error) error {
	held := &heldText{heldBytes: heldBytes{budget: u.held}}
	defer held.release()
	size, err := puppet.Unpack(held, body)
	if err != nil {
		return err
	}

	lane, weight := u.small, int64(1)
	if size > largeReport {
		lane, weight = u.large, max(size, puppet.MaxSize/int64(max(1, runtime.GOMAXPROCS(0)/2))) // Storing them takes the other cores, so more would only take memory.
	}
	if err := lane.Acquire(ctx, weight); err != nil {
		return errors.Join(errBusy, err)
	}
	defer lane.Release(weight)
	raw, err := held.unpack(size)
	if err != nil {
		return err
	}
	text, err := puppet.Text(raw)
	if err != nil {
		return err
	}
	return read(text)
}
