package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

// Receiver takes runs over HTTP and hands them to JetStream.
type Receiver struct {
	config Config
	packer *queue.Packer
	// parsing has a place for each core. A parsed report is many times its text.
	parsing chan struct{}
}

// NewReceiver returns a receiver. Only imports use the store: reports are taken while the store is down.
func NewReceiver(config Config, packer *queue.Packer) *Receiver {
	return &Receiver{config: config, packer: packer, parsing: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Register adds the receiver's routes.
func (r *Receiver) Register(e *echo.Echo) {
	e.POST("/reports", r.receiveReport)
	e.POST("/reports/upload", r.receiveReport) // The end of Puppet's default reporturl.
	e.POST(api.ImportPath, r.receiveImport)
	e.POST(api.MissingPath, r.listMissing)
	e.POST(api.FinishPath, r.finishImport)
}

func (r *Receiver) receiveReport(c echo.Context) error {
	ctx := c.Request().Context()
	receipt, refusal := r.queueReport(ctx, c.Request().Body)
	if refusal != nil {
		// Puppet Server logs only the status, so the reason has to be told here.
		r.config.Log.WarnContext(ctx, "refused a report", "from", c.Request().RemoteAddr, "error", refusal)
		r.config.Counters.reject(ctx, refusal)
		return refusal
	}
	return c.JSON(http.StatusAccepted, receipt)
}

func (r *Receiver) queueReport(ctx context.Context, body io.Reader) (api.Receipt, *echo.HTTPError) {
	text, err := puppet.ReadText(body)
	if err != nil {
		return api.Receipt{}, unreadable(err)
	}
	receipt, batch, err := r.encodeReport(ctx, text)
	if err != nil {
		return api.Receipt{}, unreadable(err)
	}
	if err := r.packer.Send(ctx, batch); err != nil {
		return api.Receipt{}, notQueued(err)
	}
	return receipt, nil
}

func (r *Receiver) encodeReport(ctx context.Context, text []byte) (api.Receipt, queue.Batch, error) {
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	runs, err := puppet.ParseReports(text)
	if err != nil {
		return api.Receipt{}, nil, err
	}
	batch, err := queue.Encode(queue.Traced(ctx, queue.RunRecords(runs))...)
	return api.Receipt{RunID: runs[0].ID().String(), Runs: len(runs)}, batch, err
}

func unreadable(err error) *echo.HTTPError {
	status := http.StatusBadRequest
	if errors.Is(err, puppet.ErrTooLarge) {
		status = http.StatusRequestEntityTooLarge
	}
	return echo.NewHTTPError(status, fmt.Sprintf("cannot read the request's body: %v", err))
}

func notQueued(err error) *echo.HTTPError {
	if errors.Is(err, queue.ErrTooLarge) {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, err.Error())
	}
	return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the queue did not take it (%v): send it again", err))
}
