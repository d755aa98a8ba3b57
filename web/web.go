// Package web is the dashboard and the HTTP API. Each page is one value, which a
// template renders at the page's path and which is JSON at the same path below /api/v1.
// Pages load nothing from anywhere else.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/runtrail/runtrail/docs"
	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store/removal"
	"github.com/runtrail/runtrail/query"
)

const apiPrefix = "/api/v1"

//go:embed static templates
var assets embed.FS

// Config is what the routes need.
type Config struct {
	Front
	DB clickhouse.Conn
	// SQLReader runs ad-hoc SQL. Where it is nil, SQLOff tells people why.
	SQLReader *query.Reader
	SQLOff    string
	Alerts    *alert.Engine
	Metrics   http.Handler
	// StoreDown says why ClickHouse does not answer, or returns nil if it does.
	StoreDown func(context.Context) error
	Backlog   func(context.Context) (ingest.Backlog, error)
	SetAside  ingest.SetAside
	Remover   *removal.Remover
	Notices   func() ingest.Notices
	// Mistakes are those in the server's own set-up, which every page shows to administrators.
	Mistakes func() []error
	// AcceptedMistake says why the file of accepted findings is not the one in force, if it is not.
	AcceptedMistake func() error
	// TurningAway says why the embedded NATS takes no more shippers, if it does not.
	TurningAway func() string
	NoIngest    bool
	// NATSURL is where shippers connect, without credentials.
	NATSURL string
	// GitURL is the control repository's page, or empty.
	GitURL string
	// Simulated labels every page as showing made-up data.
	Simulated bool
	// Simulating, unless nil, says what share of the demo's history is stored.
	Simulating func() float64
}

type site struct {
	Config
	routes   *echo.Echo
	running  runningQueries
	orders   nodeOrders
	runReads *semaphore.Weighted
}

// New returns the routes, to which a caller may add others.
func New(config Config) *echo.Echo {
	e := config.routes()
	s := &site{Config: config, routes: e, orders: newNodeOrders(), runReads: semaphore.NewWeighted(runsAtOnce)}
	e.HTTPErrorHandler = s.showError
	e.Use(s.running.countChanges)

	addPage(s, "/", "/overview", "overview", s.overview)
	addPage(s, "/findings", "/findings", "findings", s.findings)
	addPage(s, "/warnings", "/warnings", "warnings", s.warnings)
	addPage(s, "/run-time", "/run-time", "run_time", s.runTime)
	addPage(s, "/nodes", "/nodes", "nodes", s.nodes)
	addPage(s, "/nodes/*", "/nodes/*", "node", s.node)
	addPage(s, "/runs", "/runs", "runs", s.runs)
	addPage(s, "/runs/*", "/runs/*", "run", s.run)
	addPage(s, "/deploys", "/deploys", "deploys", s.deploys)
	addPage(s, "/deploys/*", "/deploys/*", "deploy", s.deploy)
	addPage(s, "/changes", "/changes", "changes", s.changes)
	addPage(s, "/change-window", "/change-window", "window", s.window)
	addPage(s, "/alerts", "/alerts", "alerts", s.alerts)
	addPage(s, "/delivery", "/delivery", "delivery", s.delivery)
	e.GET("/sql", s.console, s.watchStore)
	e.POST("/retire", s.retireByForm, s.watchStore)
	e.POST("/accept", s.acceptByForm, s.watchStore)
	e.GET(erasePath, s.eraseByForm, s.watchStore)
	e.POST(erasePath, s.eraseByForm)
	e.POST("/delivery", s.settleSetAside)
	e.StaticFS("/static/", echo.MustSubFS(assets, "static"))

	e.POST(api.SQLPath, s.sql, s.watchStore)
	e.POST(api.ReplayPath, s.replay, s.watchStore)
	e.GET(apiPrefix+"/schema", s.schema)
	e.PUT(api.RetiredPath+"*", s.retire, s.watchStore)
	e.DELETE(api.RetiredPath+"*", s.retire, s.watchStore)
	e.GET(api.RolloutPath+"*", s.rollout, s.watchStore)
	e.POST(api.DeploysPath, byAPI(s.announce), s.watchStore)
	e.POST(acceptancesRoute, byAPI(s.accept), s.watchStore)
	e.DELETE(acceptancesRoute+"/*", s.undoByAPI, s.watchStore)
	e.POST(api.ErasePath, byAPI(s.erase))
	e.POST(api.ScrubPath, byAPI(s.scrub))
	e.GET(setAsideRoute, s.downloadSetAside)
	e.POST(setAsideRoute, s.settleSetAside)
	e.DELETE(setAsideRoute, s.settleSetAside)
	e.GET(apiPrefix+"/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", docs.OpenAPI) })
	e.GET(api.BackupPath, s.backup)
	s.addProbes()
	return e
}

// WithoutPages returns the routes of a process that only ingests, to which a caller may add others.
func WithoutPages(config Config) *echo.Echo {
	s := &site{Config: config, routes: config.plainRoutes(http.StatusNotFound, func() string { return "This is runtrail ingest. The dashboard is at runtrail web." })}
	s.addProbes()
	return s.routes
}

func (s *site) addProbes() {
	s.routes.GET("/metrics", echo.WrapHandler(s.Metrics))
	s.routes.GET(api.ReadyPath, s.ready)
}

// page is what one address shows.
type page interface{ title() string }

func addPage[Value any, Page interface {
	*Value
	page
}](s *site, path, apiPath, template string, read func(*visit) (Page, error)) {
	handle := func(c echo.Context) error {
		v := newVisit(c)
		shown, err := read(v)
		switch {
		case len(v.slips) > 0 && !v.isAPI():
			return s.render(v, http.StatusBadRequest, template, Page(new(Value)))
		case err != nil:
			return err
		case v.isAPI():
			return c.JSON(http.StatusOK, shown)
		}
		return s.render(v, http.StatusOK, template, shown)
	}
	s.routes.GET(path, handle, s.watchStore)
	s.routes.GET(apiPrefix+apiPath, handle, s.watchStore)
}

// byAPI is for a request in JSON that changes something. It refuses a field that it does not know, which may have been meant to hold it back.
func byAPI[Request, Answer any](do func(echo.Context, Request) (Answer, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := newVisit(c).check(); err != nil {
			return err
		}
		var request Request
		body := http.MaxBytesReader(c.Response(), c.Request().Body, 512<<10)
		decoder := json.NewDecoder(body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&request)
		if err == nil {
			_, err = io.Copy(io.Discard, body) // Or the time limit of the body would end the request.
		}
		if err != nil {
			return echo.NewHTTPError(http.StatusBadRequest, "cannot read the request's body: "+err.Error())
		}
		answer, err := do(c, request)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, answer)
	}
}

type errorPage struct{ Title, Message string }

func (p errorPage) title() string { return p.Title }

// showError answers a browser with a page, and a program with JSON.
func (s *site) showError(err error, c echo.Context) {
	request := c.Request()
	if c.Response().Committed {
		return
	}
	// A client that is slow, or has closed its half of the connection, still reads the answer. With none it would read 200.
	isOver := request.Context().Err() != nil
	status, message := http.StatusInternalServerError, err.Error()
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		status, message = refusal.Code, fmt.Sprint(refusal.Message)
	} else if isOver {
		status = http.StatusRequestTimeout
	} else if down := s.StoreDown(request.Context()); down != nil {
		status, message = http.StatusServiceUnavailable, fmt.Sprint(storeOutage(down).Message)
	} else {
		s.Log.ErrorContext(request.Context(), "a request failed", "path", request.URL.Path, "error", err)
	}

	if wantsPage(request) && !isOver {
		err = s.render(newVisit(c), status, "error", errorPage{http.StatusText(status), message})
	} else {
		err = c.JSON(status, api.Error{Message: message})
	}
	if err != nil && !isOver {
		s.Log.ErrorContext(request.Context(), "cannot show an error", "error", err)
	}
}
