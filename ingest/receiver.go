package ingest

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

// Receiver takes runs over HTTP and hands them to JetStream.
type Receiver struct {
	packer    *queue.Packer
	db        clickhouse.Conn
	judge     *Judge
	retention Retention
	log       *slog.Logger
	// parsing has a place for each core. A parsed report is many times its text.
	parsing chan struct{}
}

// NewReceiver returns a receiver. Only imports use db and judge: reports are taken while the store is down.
func NewReceiver(packer *queue.Packer, db clickhouse.Conn, judge *Judge, retention Retention, log *slog.Logger) *Receiver {
	return &Receiver{packer: packer, db: db, judge: judge, retention: retention, log: log, parsing: make(chan struct{}, runtime.GOMAXPROCS(0))}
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
	receipt, err := r.queueReport(c.Request())
	if err != nil {
		// Puppet Server logs only the status, so the reason has to be told here.
		r.log.Warn("refused a report", "from", c.Request().RemoteAddr, "error", err)
		return err
	}
	return c.JSON(http.StatusAccepted, receipt)
}

func (r *Receiver) queueReport(request *http.Request) (api.Receipt, error) {
	text, err := puppet.ReadText(request.Body)
	if err != nil {
		return api.Receipt{}, unreadable(err)
	}
	receipt, batch, err := r.encodeReport(text)
	if err != nil {
		return api.Receipt{}, unreadable(err)
	}
	if err := r.packer.Send(request.Context(), batch); err != nil {
		return api.Receipt{}, notQueued(err)
	}
	return receipt, nil
}

func (r *Receiver) encodeReport(text []byte) (api.Receipt, queue.Batch, error) {
	r.parsing <- struct{}{}
	defer func() { <-r.parsing }()
	runs, err := puppet.ParseReports(text)
	if err != nil {
		return api.Receipt{}, nil, err
	}
	batch, err := queue.Encode(queue.RunRecords(runs)...)
	return api.Receipt{RunID: runs[0].ID().String(), Runs: len(runs)}, batch, err
}

func unreadable(err error) error {
	status := http.StatusBadRequest
	if errors.Is(err, puppet.ErrTooLarge) {
		status = http.StatusRequestEntityTooLarge
	}
	return echo.NewHTTPError(status, fmt.Sprintf("cannot read the request's body: %v", err))
}

func notQueued(err error) error {
	if errors.Is(err, queue.ErrTooLarge) {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, err.Error())
	}
	return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the queue did not take it (%v): send it again", err))
}
