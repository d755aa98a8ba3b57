package judge

import (
	"context"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// This file finds what has been stored since the last pass, by any process. Each row has the second in which its
// insert began, but an insert can take up to [store.InsertTimeout] to show. So a pass takes a checksum of each
// second in that time, and reads the rows of those whose checksum has changed.

type arrivals struct {
	// storedSince is the first second that can still change.
	storedSince time.Time
	// checksums is nil before the first pass.
	checksums map[int64]uint64
}

// mark is the row of stored_passes. All that was stored before JudgedUntil has been judged, by those Rules.
type mark struct {
	JudgedUntil time.Time `ch:"judged_until"`
	Rules       string    `ch:"rules"`
}

func (db database) readMark(ctx context.Context) (m mark, err error) {
	// A mark in the future was made by a wrong clock.
	err = db.QueryRow(ctx, "SELECT maxIf(judged_until, judged_until <= now()), max(rules) FROM stored_passes FINAL").Scan(&m.JudgedUntil, &m.Rules)
	if err != nil {
		err = fmt.Errorf("read how far the runs are judged: %w", err)
	}
	return m, err
}

func (db database) writeMark(ctx context.Context, m mark) error {
	return store.Insert(ctx, db, "stored_passes", []*mark{&m})
}

func (w *work) findArrivals(ctx context.Context) error {
	first := w.arrivals.checksums == nil
	if first {
		if err := w.takeOver(ctx); err != nil {
			return err
		}
	}
	settled := time.Now().Add(-store.InsertTimeout)
	seconds, err := selectRows[struct {
		Second   int64  `ch:"second"`
		Checksum uint64 `ch:"checksum"`
	}](ctx, w.db, "checksums.sql", nil, earlier(later(w.arrivals.storedSince, settled.Add(-time.Hour)), settled), endOfTime)
	if err != nil {
		return err
	}
	checksums, unseen := map[int64]uint64{}, []int64{}
	for _, s := range seconds {
		if checksums[s.Second] = s.Checksum; w.arrivals.checksums[s.Second] != s.Checksum {
			unseen = append(unseen, s.Second)
		}
	}
	// After a start, or a long time without a pass, it reads all that has been stored since.
	if all := first || w.arrivals.storedSince.Before(settled.Add(-time.Hour)); all || len(unseen) > 0 {
		if err := w.readArrivals(ctx, arrivalsQuery{all, unseen}); err != nil {
			return err
		}
	}
	w.arrivals = arrivals{settled, checksums}
	return nil
}

// arrivalsQuery is for arrivals.sql.
type arrivalsQuery struct {
	All     bool
	Seconds []int64
}

func (w *work) readArrivals(ctx context.Context, query arrivalsQuery) error {
	rows, err := selectRows[struct {
		Certname string    `ch:"certname"`
		HalfHour time.Time `ch:"half_hour"`
		Earliest time.Time `ch:"earliest"`
	}](ctx, w.db, "arrivals.sql", query, earlier(w.arrivals.storedSince, time.Now().Add(-store.InsertTimeout)), endOfTime)
	for _, row := range rows {
		if row.Certname == "" {
			w.unsummed.add(row.HalfHour)
			continue
		}
		w.add(row.Certname, change{row.Earliest, row.Earliest})
		w.fleet.add(row.Earliest)
		w.doublesSince = earlier(w.doublesSince, row.Earliest)
	}
	return err
}

// takeOver goes on from the last judge's mark. If that one had other rules, it puts everything in doubt.
func (w *work) takeOver(ctx context.Context) error {
	last, err := w.db.readMark(ctx)
	if w.arrivals.storedSince = last.JudgedUntil; err != nil || last.Rules == rulesDigest() {
		return err
	}
	var certnames []string
	if err := w.db.QueryRow(ctx, "SELECT groupUniqArray(certname) FROM stored_nodes").Scan(&certnames); err != nil {
		return err
	}
	for _, certname := range certnames {
		w.add(certname, change{findings: startOfTime, runs: endOfTime})
	}
	w.fleet.add(startOfTime)
	w.afterBacklog, err = w.db.halfHoursOfRuns(ctx)
	return err
}
