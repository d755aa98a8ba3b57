package puppetdb

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

// fetchSize is small because one report can run to megabytes.
const fetchSize = 100

// CountReports returns how many reports [Copier.Copy] will meet.
func (c *Copier) CountReports(ctx context.Context) (int, error) {
	wanted := append(c.history().filter(), clause{">=", "receive_time", timeLiteral(c.Since)})
	rows, err := query[struct{ Count int }](ctx, c.From, "reports", request{Query: clause{"extract", []clause{{"function", "count"}}, wanted}})
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Count, err
}

// copyReports goes through a whole span from the newest to the oldest, so that today shows first.
func (c *Copier) copyReports(ctx context.Context, within span) error {
	newest := c.newestReport
	for rest := &within; rest != nil; {
		page, next, err := c.From.page(ctx, *rest)
		if err == nil {
			err = c.copyPage(ctx, page)
		}
		if err != nil {
			return err
		}
		for _, report := range page {
			newest.raise(report.Produced)
			if !c.postponed[report.Hash] && !report.Produced.Before(newest.minus(overlap)) {
				c.settled[report.Hash] = report.Produced
			}
		}
		rest = next
	}
	c.newestReport = newest
	maps.DeleteFunc(c.settled, func(_ string, produced time.Time) bool { return produced.Before(newest.minus(overlap)) })
	return nil
}

// copyPage copies those of the reports that Runtrail lacks.
func (c *Copier) copyPage(ctx context.Context, page []reportKey) error {
	page = slices.DeleteFunc(slices.Clone(page), func(report reportKey) bool {
		_, settled := c.settled[report.Hash]
		return settled || c.postponed[report.Hash] || report.Received.Before(c.Since)
	})
	for some := range slices.Chunk(page, pageSize) {
		missing, err := c.missing(ctx, some)
		if err == nil && len(missing) > 0 {
			err = c.store(ctx, missing)
		}
		if err != nil {
			return err
		}
		c.Progress(len(some))
	}
	return nil
}

// missing returns one report of each run that Runtrail lacks, newest first.
func (c *Copier) missing(ctx context.Context, reports []reportKey) (missing []reportKey, err error) {
	byRun := map[string]reportKey{}
	for _, report := range reports {
		byRun[report.runID()] = report
	}
	ids, err := c.To.Missing(ctx, slices.Sorted(maps.Keys(byRun)))
	for _, id := range ids {
		missing = append(missing, byRun[id])
	}
	slices.SortFunc(missing, func(a, b reportKey) int { return b.Produced.Compare(a.Produced) })
	return missing, err
}

func (c *Copier) store(ctx context.Context, reports []reportKey) error {
	before := c.To.Counts().Unreadable
	for some := range slices.Chunk(reports, fetchSize) {
		if err := c.fetch(ctx, some); err != nil {
			return err
		}
	}
	if err := c.To.Flush(ctx); err != nil {
		return err
	}
	// The importer does not say which it refused, so postpone them all. That is harmless for those that were stored.
	if c.To.Counts().Unreadable > before {
		for _, report := range reports {
			c.postponed[report.Hash] = true
		}
	}
	return nil
}

func (c *Copier) fetch(ctx context.Context, wanted []reportKey) error {
	var hashes []string
	for _, report := range wanted {
		hashes = append(hashes, report.Hash)
	}
	reports, err := query[json.RawMessage](ctx, c.From, "reports", request{Query: append(spanOf(wanted...).filter(), clause{"in", "hash", clause{"array", hashes}})})
	if err != nil {
		return err
	}
	for _, report := range reports {
		document := puppet.ExpandPuppetDBReport(report, func(href string) ([]byte, error) { return c.From.fetchLink(ctx, href) })
		if _, unreachable := errors.AsType[*url.Error](document.Err); unreachable {
			return document.Err // It is no fault of this report's.
		}
		if document.Err != nil {
			var bad reportKey
			_ = json.Unmarshal(report, &bad) // It serves only to name the report.
			c.To.Reject("PuppetDB's report "+bad.Hash, document.Err)
		} else if err := c.To.Add(ctx, "PuppetDB's run "+document.Run.ID().String(), queue.Record{Run: document.Run}); err != nil {
			return err
		}
	}
	return nil
}
