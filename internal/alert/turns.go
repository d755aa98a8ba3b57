package alert

import (
	"context"
	"errors"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/telemetry"
)

// takeTurns leads while this copy has the lease and follows while another has, until ctx ends.
func (e *Engine) takeTurns(ctx context.Context) {
	defer e.lease.Release(ctx)
	for e.follow(ctx) {
		e.lease.Hold(ctx, e.lead)
	}
}

// follow shows the state that another copy keeps, and reports whether its turn came before ctx ended.
func (e *Engine) follow(ctx context.Context) bool {
	var (
		complaints telemetry.Complainer
		sawAnother bool
	)
	for failures := 0; ctx.Err() == nil; pace.Sleep(ctx, queue.RenewInterval) {
		holds, err := e.tryTurn(ctx)
		switch {
		case holds && sawAnother:
			e.config.Log.Info("this copy now evaluates the rules and sends the alerts")
			return true
		case holds:
			return true
		case err == nil && !sawAnother:
			sawAnother = true
			e.config.Log.Info("another copy evaluates the rules and sends the alerts; this one takes over if that stops")
		case err != nil && !sawAnother && !errors.Is(err, errNewerState):
			if failures++; failures > queue.LeaseLapse { // NATS gives nobody the lease, and somebody must say so.
				return true
			}
		}
		if ctx.Err() == nil {
			complaints.About(e.config.Log, "cannot tell which copy sends the alerts", err)
		}
		e.reload()
	}
	return false
}

// tryTurn claims no lease for a state that it cannot read. It reads again after, for what the last holder has told.
func (e *Engine) tryTurn(ctx context.Context) (holds bool, err error) {
	if err := e.restore(ctx); err != nil {
		return false, err
	}
	if holds, err = e.lease.Claim(ctx); holds {
		err = e.restore(ctx)
	}
	return holds && err == nil, err
}
