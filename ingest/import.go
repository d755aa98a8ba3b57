package ingest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const importTimeout = 5 * time.Minute

// receiveImport queues a batch like any other, and answers once it can be queried.
func (r *Receiver) receiveImport(c echo.Context) error {
	body, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, puppet.MaxSize))
	if err != nil {
		return unreadable(err)
	}
	records, err := queue.Batch(body).Decode()
	if err != nil {
		return unreadable(err)
	}
	if len(records) > api.MaxImportRecords {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("an import takes at most %d records at a time", api.MaxImportRecords))
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), importTimeout)
	defer cancel()

	wanted, counts, err := r.sift(ctx, records)
	if err != nil {
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("ClickHouse does not answer (%v): import again once it does", err))
	}
	if err := r.send(ctx, wanted); err != nil {
		return notQueued(err)
	}
	if err := r.waitUntilStored(ctx, wanted); err != nil {
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the runs are queued but not stored yet (%v): see the server's log", err))
	}
	return c.JSON(http.StatusOK, counts)
}

// sift returns the runs that the store lacks, or has a poorer copy of.
func (r *Receiver) sift(ctx context.Context, records []queue.Record) (wanted []*run.Run, counts api.ImportCounts, err error) {
	var runs []*run.Run
	for _, record := range records {
		if r.retention.expired(record.Run.StartedAt) {
			counts.TooOld++
		} else {
			runs = append(runs, record.Run)
		}
	}
	stored, err := r.storedFullness(ctx, runs)
	if err != nil {
		return nil, counts, err
	}
	for _, candidate := range runs {
		id := candidate.ID().String()
		fullness, known := stored[id]
		if known {
			counts.Known++
		} else {
			counts.Stored++
		}
		if !known || candidate.Fullness() > fullness {
			wanted, stored[id] = append(wanted, candidate), candidate.Fullness()
		}
	}
	return wanted, counts, nil
}

func (r *Receiver) send(ctx context.Context, runs []*run.Run) error {
	var batch queue.Batch
	for _, one := range runs {
		record, err := queue.Encode(queue.Record{Run: one})
		if err != nil {
			return err
		}
		batch = append(batch, record...)
	}
	if len(batch) == 0 {
		return nil
	}
	return r.packer.Send(ctx, batch)
}

func (r *Receiver) waitUntilStored(ctx context.Context, runs []*run.Run) error {
	for len(runs) > 0 {
		if !sleep(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
		stored, err := r.storedFullness(ctx, runs)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(one *run.Run) bool {
			fullness, known := stored[one.ID().String()]
			return known && fullness >= one.Fullness()
		})
	}
	return nil
}

// storedFullness returns, by run id, how full the stored copies of the runs are.
func (r *Receiver) storedFullness(ctx context.Context, runs []*run.Run) (map[string]uint64, error) {
	fullness := map[string]uint64{}
	if len(runs) == 0 {
		return fullness, nil
	}
	var (
		certnames []string
		seconds   []int64
	)
	for _, one := range runs {
		certnames, seconds = append(certnames, one.Certname), append(seconds, one.StartedAt.Unix())
	}
	var rows []struct {
		RunID    string `ch:"run_id"`
		Fullness uint64 `ch:"fullest"`
	}
	err := r.db.Select(ctx, &rows, `
		SELECT run_id, max(fullness) AS fullest FROM stored_runs
		WHERE certname IN ? AND started_second IN ?
		GROUP BY run_id`, certnames, seconds)
	for _, row := range rows {
		fullness[row.RunID] = row.Fullness
	}
	return fullness, err
}
