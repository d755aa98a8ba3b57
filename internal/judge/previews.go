package judge

import (
	"context"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rows"
)

// preview is a row of stored_previews.
type preview struct {
	Certname    string    `ch:"certname"`
	Second      time.Time `ch:"started_second"`
	Transaction uint32    `ch:"transaction_hash"`
	ReceivedAt  time.Time `ch:"received_at"`
	Holds       bool      `ch:"holds"`
}

// markPreviews stores which runs the view preview_runs has, and takes their own findings back.
func (db database) markPreviews(ctx context.Context, certnames []string, since time.Time, tell changed) error {
	differing, err := selectRows[preview](ctx, db, "previews.sql", certnames, since, endOfTime)
	if err != nil {
		return err
	}
	var marks []*preview
	for _, p := range differing {
		tell(p.Certname, p.Second, p.ReceivedAt)
		marks = append(marks, &p)
	}
	if err := store.Insert(ctx, db, "stored_previews", marks); err != nil {
		return err
	}
	outdated, err := selectRows[rows.Finding](ctx, db, "previews_findings.sql", certnames, since, endOfTime)
	if err != nil {
		return err
	}
	var writes []*rows.Finding
	for _, f := range outdated {
		f.Holds, f.OfPreview, writes = !f.Holds, f.Holds, append(writes, &f)
	}
	return db.storeFindings(ctx, writes, tell)
}
