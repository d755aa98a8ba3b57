package puppetdb

import (
	"context"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	// producedField is when a report reached its compiler, by that compiler's clock. PuppetDB partitions
	// and indexes its reports by it, so a query that has no bound on it reads the whole history.
	producedField = "producer_timestamp"
	// tick is the precision of PuppetDB's times.
	tick     = time.Millisecond
	pageSize = api.MaxImportRecords
)

// reportKey has the fields of a report that give its run's id, and that find it again.
type reportKey struct {
	Hash            string    `json:"hash"`
	Certname        string    `json:"certname"`
	StartTime       time.Time `json:"start_time"`
	Produced        time.Time `json:"producer_timestamp"`
	Received        time.Time `json:"receive_time"`
	TransactionUUID string    `json:"transaction_uuid"`
}

var keyFields = []string{"hash", "certname", "start_time", producedField, "receive_time", "transaction_uuid"}

func (l reportKey) runID() string {
	return (&run.Run{Certname: l.Certname, StartedAt: l.StartTime, TransactionUUID: l.TransactionUUID}).ID().String()
}

// span has the reports produced from one time and before another. A time that is zero is no bound.
type span struct{ from, before time.Time }

// spanOf returns the narrowest one for reports that are in the order of a page.
func spanOf(reports ...reportKey) span {
	return span{reports[len(reports)-1].Produced, reports[0].Produced.Add(tick)}
}

func (s span) filter() clause {
	filter := clause{"and", clause{">=", producedField, timeLiteral(s.from)}}
	if !s.before.IsZero() {
		filter = append(filter, clause{"<", producedField, timeLiteral(s.before)})
	}
	return filter
}

// page returns the newest reports of a span, newest first, and the rest of the span, or nil at its end.
// It has no offset, which would shift as reports come and expire, and no order but that of the index.
func (c *Client) page(ctx context.Context, of span) (reports []reportKey, rest *span, err error) {
	reports, err = c.list(ctx, of, pageSize)
	if err != nil || len(reports) < pageSize {
		return reports, nil, err
	}
	// The limit may have cut through the reports of the last instant.
	last := spanOf(reports[pageSize-1])
	if whole := slices.IndexFunc(reports, func(r reportKey) bool { return r.Produced.Equal(last.from) }); whole > 0 {
		return reports[:whole], &span{of.from, last.before}, nil
	}
	reports, err = c.list(ctx, last, 0)
	return reports, &span{of.from, last.from}, err
}

// list returns all of a span if limit is 0.
func (c *Client) list(ctx context.Context, of span, limit int) ([]reportKey, error) {
	return query[reportKey](ctx, c, "reports", request{
		Query: clause{"extract", keyFields, of.filter()}, OrderBy: []ordering{{producedField, "desc"}}, Limit: limit,
	})
}

func timeLiteral(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
