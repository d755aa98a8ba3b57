package puppetdb

import (
	"context"
	"log/slog"
	"time"

	"github.com/runtrail/runtrail/internal/importer"
	"github.com/runtrail/runtrail/internal/pace"
)

// overlap is how far a pass reaches back into the last one's time. PuppetDB stores
// on several threads, so a report can appear after one that it received later.
const overlap = 10 * time.Minute

// Copier copies what Runtrail lacks. It keeps nothing on disk: it lists PuppetDB's
// reports and asks Runtrail which to fetch, so starting again is resuming.
type Copier struct {
	From *Client
	To   *importer.Importer
	// Labels are the facts to copy beside those of the operating system.
	Labels []string
	// Since leaves out the reports that PuppetDB received before it, unless it is zero.
	Since time.Time
	// Progress is told how many more reports have been settled.
	Progress func(reports int)

	// newestReport and newestFacts are by PuppetDB's clock, and from the last whole pass.
	newestReport, newestFacts time.Time
	// settled has the reports in the overlap, by hash, so that none is counted twice.
	settled map[string]time.Time
}

// Copy makes one pass, and returns once all of it can be queried.
func (c *Copier) Copy(ctx context.Context) error {
	if err := c.copyLabels(ctx); err != nil {
		return err
	}
	return c.copyReports(ctx)
}

// Follow makes a pass at every interval until ctx ends, and waits out failures on either side.
func (c *Copier) Follow(ctx context.Context, interval time.Duration, log *slog.Logger) {
	for failing := false; pace.Sleep(ctx, interval); {
		before := c.To.Counts().Stored
		err := c.Copy(ctx)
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

func timeLiteral(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
