package puppetdb

import (
	"context"
	"time"

	"github.com/runtrail/runtrail/internal/input/importer"
)

// overlap is how far out of order a report can be and still come with the next poll.
// PuppetDB stores on several threads, and no two compilers' clocks quite agree.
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

	// newestReport and newestFacts are from the last whole pass.
	newestReport, newestFacts watermark
	// settled has when the reports in the overlap were produced, by hash, so that a poll asks Runtrail only about new ones.
	settled map[string]time.Time
	// postponed has the hashes of reports that may have been refused, so that no poll fetches them over and over.
	postponed map[string]bool
	// labelled has the time of the facts that were copied, by certname.
	labelled map[string]time.Time
}

// Copy copies the history, and returns once all of it can be queried.
func (c *Copier) Copy(ctx context.Context) error {
	c.settled, c.postponed, c.labelled = map[string]time.Time{}, map[string]bool{}, map[string]time.Time{}
	return c.pass(ctx, c.history())
}

// history turns Since into a span of producer times, which are what PuppetDB indexes.
func (c *Copier) history() span {
	if c.Since.IsZero() {
		return span{}
	}
	return span{from: c.Since.Add(-overlap)}
}

func (c *Copier) pass(ctx context.Context, reports span) error {
	if err := c.copyLabels(ctx); err != nil {
		return err
	}
	return c.copyReports(ctx, reports)
}
