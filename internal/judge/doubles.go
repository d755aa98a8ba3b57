package judge

import (
	"context"

	"github.com/runtrail/runtrail/internal/store/doubles"
)

// removeDoubles has the nodes and half hours that lose a run worked out again.
func (w *work) removeDoubles(ctx context.Context) error {
	if !w.doublesSince.Before(endOfTime) {
		return nil
	}
	found, renamed, err := doubles.Find(ctx, w.db, w.doublesSince)
	if err != nil {
		return err
	}
	for _, double := range found {
		w.add(double.Certname, change{findings: double.Second, runs: startOfTime})
		w.fleet.add(double.Second)
		w.unsummed.add(double.Second)
	}
	if err := doubles.Remove(ctx, w.db.servers, found); err != nil {
		return err
	}
	w.doublesSince, w.expectsDoubles = endOfTime, renamed
	return nil
}
