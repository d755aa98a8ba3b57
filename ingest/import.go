package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	importTimeout = 5 * time.Minute
	// maxImports is how many batches may be unpacked at once. Others wait.
	maxImports = 4
)

var errTooManyRecords = echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("an import takes at most %d records at a time", api.MaxImportRecords))

// receiveImport queues a batch like any other, and answers once it can be queried.
func (r *Receiver) receiveImport(c echo.Context) error {
	if r.config.NoIngest {
		return echo.NewHTTPError(http.StatusServiceUnavailable, "the server was started with --no-ingest: import once it runs without")
	}
	body := &heldBytes{budget: r.uploads.held}
	defer body.release()
	if size, err := io.Copy(body, io.LimitReader(c.Request().Body, puppet.MaxSize+1)); err != nil {
		return unreadable(err)
	} else if size > puppet.MaxSize {
		return unreadable(puppet.ErrOverMaxSize)
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), importTimeout)
	defer cancel()
	if r.imports.Acquire(ctx, 1) != nil {
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("%d other imports are in progress, which is the limit", maxImports))
	}
	defer r.imports.Release(1)
	records, err := queue.Batch(body.content).Decode()
	if err != nil {
		return unreadable(err)
	}
	if len(records) > api.MaxImportRecords {
		return errTooManyRecords
	}
	r.config.Redaction.Apply(records) // First, since it changes how full a run is.

	wanted, counts, err := r.sift(ctx, records)
	if err != nil {
		return storeDown(err)
	}
	if len(wanted) == 0 {
		return c.JSON(http.StatusOK, counts)
	}
	batch, err := queue.Encode(queue.Traced(ctx, wanted)...)
	if err != nil {
		return unreadable(err)
	}
	if refusal := r.send(ctx, batch); refusal != nil {
		return refusal
	}
	if err := r.waitUntilStored(ctx, wanted); err != nil {
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the runs are queued but not stored yet (%v): see the server's log", err))
	}
	return c.JSON(http.StatusOK, counts)
}

func storeDown(err error) error {
	return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("ClickHouse does not answer (%v): import again once it does", err))
}

// sift returns the labels, and the runs that the store lacks or has a poorer copy of.
func (r *Receiver) sift(ctx context.Context, records []queue.Record) (wanted []queue.Record, counts api.ImportCounts, err error) {
	var runs []*run.Run
	labelled, certnames := map[string]bool{}, []string(nil)
	for _, record := range records {
		if record.Labels != nil {
			certnames = append(certnames, record.Labels.Certname)
		}
	}
	erasures, err := policy.ReadErasures(ctx, r.config.DB, certnames)
	if err != nil {
		return nil, counts, err
	}
	for _, record := range records {
		switch {
		case record.Labels != nil && erasures.Cover(record.Labels.Certname, record.Labels.CollectedAt):
		case record.Labels != nil:
			wanted, labelled[record.Labels.Certname] = append(wanted, record), true
		case record.Compile != nil && r.config.Retention.Expired(record.Compile.At):
			counts.TooOld++
		case record.Compile != nil:
			wanted, counts.Logged = append(wanted, record), counts.Logged+len(record.Compile.Logs)
		case record.Run == nil:
			wanted = append(wanted, record)
		case r.config.Retention.Expired(record.Run.StartedAt):
			counts.TooOld++
		default:
			runs = append(runs, record.Run)
		}
	}
	counts.Labelled = len(labelled)
	if err := r.completeHostNames(ctx, inexactOf(runs)); err != nil {
		return nil, counts, err
	}
	uncovered, err := r.withoutCovered(ctx, runs)
	if err != nil {
		return nil, counts, err
	}
	counts.Known = len(runs) - len(uncovered)
	stored, err := r.storedFullness(ctx, idsOf(uncovered))
	for _, candidate := range uncovered {
		id := candidate.ID().String()
		fullness, known := stored[id]
		if known {
			counts.Known++
		} else {
			counts.Stored++
		}
		if !known || candidate.Fullness() > fullness {
			wanted, stored[id] = append(wanted, queue.Record{Run: candidate, Imported: true}), candidate.Fullness()
		}
	}
	return wanted, counts, err
}

// listMissing lets an importer fetch only the runs that the store lacks, so that
// it can resume without keeping any state of its own. An erased run is not lacking.
func (r *Receiver) listMissing(c echo.Context) error {
	var asked api.RunIDs
	if err := json.NewDecoder(http.MaxBytesReader(c.Response(), c.Request().Body, 1<<20)).Decode(&asked); err != nil {
		return unreadable(err)
	}
	if len(asked.RunIDs) > api.MaxImportRecords {
		return errTooManyRecords
	}
	ids, certnames := make([]run.ID, len(asked.RunIDs)), make([]string, len(asked.RunIDs))
	for i, text := range asked.RunIDs {
		id, err := run.ParseID(text)
		if err != nil {
			return unreadable(err)
		}
		ids[i], certnames[i] = id, id.Certname
	}
	stored, err := r.storedFullness(c.Request().Context(), ids)
	if err != nil {
		return storeDown(err)
	}
	erasures, err := policy.ReadErasures(c.Request().Context(), r.config.DB, certnames)
	if err != nil {
		return storeDown(err)
	}
	missing := api.MissingRuns{RunIDs: api.RunIDs{RunIDs: []string{}}}
	for _, id := range ids {
		switch _, known := stored[id.String()]; {
		case r.config.Retention.Expired(id.Second):
			missing.TooOld++
		case known, erasures.Cover(id.Certname, id.Second):
			missing.Known++
		default:
			missing.RunIDs.RunIDs = append(missing.RunIDs.RunIDs, id.String())
		}
	}
	return c.JSON(http.StatusOK, missing)
}

// finishImport answers once the findings take the imported runs into account.
func (r *Receiver) finishImport(c echo.Context) error {
	var finish api.Finish
	if err := json.NewDecoder(http.MaxBytesReader(c.Response(), c.Request().Body, 1<<10)).Decode(&finish); err != nil {
		return unreadable(err)
	}
	if err := r.config.Judge.Finish(c.Request().Context(), finish.Since); err != nil {
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the runs are stored, but their findings are not complete yet: %v", err))
	}
	return c.JSON(http.StatusOK, finish)
}

func (r *Receiver) waitUntilStored(ctx context.Context, records []queue.Record) error {
	var (
		runs     []*run.Run
		labels   []*run.Labels
		compiles []*run.Compile
	)
	for _, record := range records {
		switch {
		case record.Run != nil:
			runs = append(runs, record.Run)
		case record.Labels != nil:
			labels = append(labels, record.Labels)
		case record.Compile != nil:
			compiles = append(compiles, record.Compile)
		}
	}
	// The waits grow, so that many imports' looking does not slow the inserts that they wait for.
	for wait := fetchWait / 2; len(runs)+len(labels)+len(compiles) > 0; wait = min(wait*3/2, retryWait) {
		if !pace.Sleep(ctx, wait) {
			return ctx.Err()
		}
		stored, err := r.storedFullness(ctx, idsOf(runs))
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(one *run.Run) bool {
			fullness, known := stored[one.ID().String()]
			return known && fullness >= one.Fullness()
		})
		if runs, err = r.withoutCovered(ctx, runs); err != nil { // The judge may have removed it as a double.
			return err
		}
		if labels, err = r.withoutStoredLabels(ctx, labels); err != nil {
			return err
		}
		if compiles, err = r.withoutStoredCompiles(ctx, compiles); err != nil {
			return err
		}
	}
	return nil
}
