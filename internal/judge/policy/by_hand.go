package policy

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// ErrNoAcceptance is for an id that none has.
var ErrNoAcceptance = errors.New("no acceptance has that id")

// ByHand is an administrator's acceptance of one problem.
type ByHand struct {
	ID         string    `ch:"acceptance_id"`
	ProblemID  string    `ch:"problem_id"`
	Title      string    `ch:"title"`
	Reason     string    `ch:"reason"`
	ExpiresAt  time.Time `ch:"expires_at"`
	AcceptedBy string    `ch:"accepted_by"`
	AcceptedAt time.Time `ch:"accepted_at"`
}

// byHandRow is a row of stored_acceptances.
type byHandRow struct {
	ByHand
	Certname string `ch:"certname"`
	Undone   bool   `ch:"undone"`
	UndoneBy string `ch:"undone_by"`
}

// Store gives it its id and its time. Without certnames it holds for every node, also for one that gets the problem later.
func (a *ByHand) Store(ctx context.Context, db clickhouse.Conn, certnames []string) error {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It cannot fail.
	a.ID, a.AcceptedAt = hex.EncodeToString(id[:]), time.Now().UTC().Truncate(time.Second)
	if len(certnames) == 0 {
		certnames = []string{""}
	}
	var rows []*byHandRow
	for _, certname := range certnames {
		rows = append(rows, &byHandRow{ByHand: *a, Certname: certname})
	}
	return store.Insert(ctx, db, "stored_acceptances", rows)
}

// Undo ends an acceptance now, and keeps it on record. One that has ended stays as it is.
func Undo(ctx context.Context, db clickhouse.Conn, id, by string) error {
	var (
		known bool
		rows  []*byHandRow
		now   = time.Now()
	)
	err := store.Each(ctx, db, "SELECT * FROM stored_acceptances FINAL WHERE acceptance_id = "+store.Quote(id), func(row *byHandRow) error {
		if known = true; !row.Undone && row.ExpiresAt.After(now) {
			row.Undone, row.UndoneBy, row.ExpiresAt = true, by, now
			rows = append(rows, row)
		}
		return nil
	})
	if err != nil {
		return err
	} else if !known {
		return ErrNoAcceptance
	}
	return store.Insert(ctx, db, "stored_acceptances", rows)
}
