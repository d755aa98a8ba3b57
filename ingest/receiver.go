package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	// queueTimeout is how long a report may hold one of Puppet Server's workers while NATS does not answer.
	queueTimeout = 15 * time.Second
	// reconnectWait saves the reports that come while a broken connection is made again.
	reconnectWait = 2 * time.Second
)

// Receiver takes runs over HTTP and hands them to JetStream.
type Receiver struct {
	config  Config
	packer  *queue.Packer
	uploads *uploads
	imports *semaphore.Weighted
}

// NewReceiver returns a receiver. Only imports use the store: reports are taken while the store is down.
func NewReceiver(config Config, packer *queue.Packer) *Receiver {
	return &Receiver{config: config, packer: packer, uploads: newUploads(), imports: semaphore.NewWeighted(maxImports)}
}

// RegisterReports adds the routes that need no store.
func (r *Receiver) RegisterReports(e *echo.Echo) {
	e.POST(api.ReportsPath, r.receiveReport)
	e.POST(api.UploadPath, r.receiveReport)
}

// Register adds all of the receiver's routes.
func (r *Receiver) Register(e *echo.Echo) {
	r.RegisterReports(e)
	e.POST(api.ImportPath, r.receiveImport)
	e.POST(api.MissingPath, r.listMissing)
	e.POST(api.FinishPath, r.finishImport)
}

func (r *Receiver) receiveReport(c echo.Context) error {
	request := c.Request()
	receipt, refusal := r.queueReport(request)
	if refusal != nil {
		refusal.Message = r.config.Redaction.Text(fmt.Sprint(refusal.Message)) // It can quote the report.
		// Puppet Server logs only the status, so the reason has to be told here.
		r.config.Log.WarnContext(request.Context(), "refused a report", "from", request.RemoteAddr, "error", refusal)
		r.config.Counters.reject(request.Context(), refusal)
		r.config.Refusals.Note(request, refusal.Code, fmt.Sprint(refusal.Message))
		return refusal
	}
	return c.JSON(http.StatusAccepted, receipt)
}

func (r *Receiver) queueReport(request *http.Request) (receipt api.Receipt, refusal *echo.HTTPError) {
	if request.ContentLength > puppet.MaxSize {
		return receipt, unreadable(puppet.ErrOverMaxSize)
	}
	ctx := request.Context()
	var batch queue.Batch
	err := r.uploads.inTurn(ctx, request.Body, func(text []byte) error {
		runs, err := puppet.ParseReports(text)
		if err == nil {
			records := queue.Traced(ctx, queue.RunRecords(runs))
			r.config.Redaction.Apply(records)
			receipt = api.Receipt{RunID: runs[0].ID().String(), Runs: len(runs)}
			batch, err = queue.Encode(records...)
		}
		return err
	})
	if err != nil {
		return receipt, unreadable(err)
	}
	return receipt, r.send(ctx, batch)
}

func (r *Receiver) send(ctx context.Context, batch queue.Batch) *echo.HTTPError {
	ctx, cancel := context.WithTimeoutCause(ctx, queueTimeout, queue.ErrNoAnswer)
	defer cancel()
	err := r.packer.Send(ctx, batch)
	for began := time.Now(); errors.Is(err, queue.ErrDisconnected) && time.Since(began) < reconnectWait && pace.Sleep(ctx, reconnectWait/20); {
		err = r.packer.Send(ctx, batch)
	}
	switch {
	case errors.Is(err, queue.ErrTooLarge):
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, err.Error())
	case err != nil:
		return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the queue did not take it (%v): send it again", err))
	}
	return nil
}

func unreadable(err error) *echo.HTTPError {
	status := http.StatusBadRequest
	switch {
	case errors.Is(err, errBusy):
		return echo.NewHTTPError(http.StatusServiceUnavailable, errBusy.Error()+": send it again")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return echo.NewHTTPError(http.StatusRequestTimeout, "the request's body comes too slowly")
	case errors.Is(err, puppet.ErrTooLarge), errors.Is(err, queue.ErrTooLarge):
		status = http.StatusRequestEntityTooLarge
	}
	return echo.NewHTTPError(status, fmt.Sprintf("cannot read the request's body: %v", err))
}
