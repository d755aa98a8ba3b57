package server

import (
	"context"

	"github.com/runtrail/runtrail/internal/cli"
)

// revocationTrouble says why a revoked node might still be let in, with the remedy, or is nil.
func (s *Server) revocationTrouble() error {
	if s.identity == nil {
		return nil
	}
	return s.identity.Stale()
}

// revocation is at worst a note, since runs arrive all the same.
func (d *doctor) revocation(ctx context.Context) (string, error) {
	if d.identity == nil {
		return "no list is in use", nil
	}
	origin, err := d.identity.Refresh(ctx)
	if stale := d.revocationTrouble(); stale != nil {
		return "", cli.Note(stale.Error())
	}
	if err != nil {
		return "", cli.Note("the list is recent, but cannot be refreshed now: " + err.Error())
	}
	return "the list comes from " + origin, nil
}
