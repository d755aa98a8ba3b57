package puppetdb

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

// fetchSize is small because one report can run to megabytes.
const fetchSize = 100

// listed is as much of a report as makes its run's identity.
type listed struct {
	Hash            string    `json:"hash"`
	Certname        string    `json:"certname"`
	StartTime       time.Time `json:"start_time"`
	ReceiveTime     time.Time `json:"receive_time"`
	TransactionUUID string    `json:"transaction_uuid"`
}

var listedFields = []string{"hash", "certname", "start_time", "receive_time", "transaction_uuid"}

func (l listed) runID() string {
	return (&run.Run{Certname: l.Certname, StartedAt: l.StartTime, TransactionUUID: l.TransactionUUID}).ID().String()
}

// CountReports returns how many reports the first pass will meet.
func (c *Copier) CountReports(ctx context.Context) (int, error) {
	rows, err := query[struct{ Count int }](ctx, c.From, "reports", request{Query: clause{"extract", []clause{{"function", "count"}}, c.wanted()}})
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Count, err
}

func (c *Copier) wanted() clause {
	return clause{">=", "receive_time", timeLiteral(slices.MaxFunc([]time.Time{time.Unix(0, 0), c.Since, c.newestReport.Add(-overlap)}, time.Time.Compare))}
}

// copyReports goes from the newest to the oldest, so that today shows first. It
// pages by time, because an offset from the top shifts as reports come and expire.
func (c *Copier) copyReports(ctx context.Context) error {
	var (
		newest time.Time
		// The next page starts at upTo, after the reports of that very time that have been seen.
		upTo time.Time
		tied int
	)
	for {
		filter := c.wanted()
		if !upTo.IsZero() {
			filter = clause{"and", filter, clause{"<=", "receive_time", timeLiteral(upTo)}}
		}
		page, err := query[listed](ctx, c.From, "reports", request{
			Query:   clause{"extract", listedFields, filter},
			OrderBy: []ordering{{"receive_time", "desc"}, {"hash", "asc"}}, Limit: api.MaxImportRecords, Offset: tied,
		})
		if err != nil {
			return err
		}
		for _, report := range page {
			if newest.IsZero() {
				newest = report.ReceiveTime
			}
			if !report.ReceiveTime.Equal(upTo) {
				upTo, tied = report.ReceiveTime, 0
			}
			tied++
		}
		if err := c.copyPage(ctx, page, newest); err != nil {
			return err
		}
		if len(page) < api.MaxImportRecords {
			break
		}
	}
	if newest.After(c.newestReport) {
		c.newestReport = newest
	}
	maps.DeleteFunc(c.settled, func(_ string, received time.Time) bool { return received.Before(c.newestReport.Add(-overlap)) })
	return nil
}

func (c *Copier) copyPage(ctx context.Context, page []listed, newest time.Time) error {
	page = slices.DeleteFunc(slices.Clone(page), func(report listed) bool { return !c.settled[report.Hash].IsZero() })
	if len(page) == 0 {
		return nil
	}
	hashes := map[string]string{}
	for _, report := range page {
		hashes[report.runID()] = report.Hash
	}
	missing, err := c.To.Missing(ctx, slices.Sorted(maps.Keys(hashes)))
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(missing, fetchSize) {
		var wanted []string
		for _, id := range ids {
			wanted = append(wanted, hashes[id])
		}
		if err := c.fetch(ctx, wanted); err != nil {
			return err
		}
	}
	if err := c.To.Flush(ctx); err != nil {
		return err
	}
	if c.settled == nil {
		c.settled = map[string]time.Time{}
	}
	for _, report := range page {
		if newest.Sub(report.ReceiveTime) <= overlap {
			c.settled[report.Hash] = report.ReceiveTime
		}
	}
	c.Progress(len(page))
	return nil
}

func (c *Copier) fetch(ctx context.Context, hashes []string) error {
	reports, err := query[json.RawMessage](ctx, c.From, "reports", request{Query: clause{"in", "hash", clause{"array", hashes}}})
	if err != nil {
		return err
	}
	for _, report := range reports {
		document := puppet.ParsePuppetDBReport(report)
		if document.Err != nil {
			var bad listed
			_ = json.Unmarshal(report, &bad) // It serves only to name the report.
			c.To.Reject("PuppetDB's report "+bad.Hash, document.Err)
		} else if err := c.To.Add(ctx, "PuppetDB's run "+document.Run.ID().String(), queue.Record{Run: document.Run}); err != nil {
			return err
		}
	}
	return nil
}
