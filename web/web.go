// Package web is the dashboard and the HTTP API. Each page is one value, which a
// template renders at the page's path and which is JSON at the same path below /api/v1.
// Pages load nothing from anywhere else.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/runtrail/runtrail/docs"
	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/api"
)

const apiPrefix = "/api/v1"

//go:embed static templates
var assets embed.FS

// Config is what the routes need.
type Config struct {
	DB clickhouse.Conn
	// SQLReader runs ad-hoc SQL. Where it is nil, SQLOff tells people why.
	SQLReader clickhouse.Conn
	SQLOff    string
	Alerts    *alert.Engine
	Metrics   http.Handler
	// Ready says what is down, if anything.
	Ready   func(context.Context) error
	Backlog func(context.Context) (ingest.Backlog, error)
	// JudgeFailing reports whether health and findings have stopped following the runs.
	JudgeFailing func() bool
	// Simulated labels every page as showing made-up data.
	Simulated bool
	Log       *slog.Logger
}

type site struct {
	Config
	routes *echo.Echo
}

// New returns the routes, to which a caller may add others.
func New(config Config) *echo.Echo {
	e := echo.New()
	s := &site{config, e}
	e.HTTPErrorHandler = s.showError
	e.Use(
		nameRoute,
		middleware.Recover(),
		middleware.SecureWithConfig(middleware.SecureConfig{
			ContentTypeNosniff: "nosniff",
			ContentSecurityPolicy: "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
				"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		}),
		echo.WrapMiddleware(http.NewCrossOriginProtection().Handler),
	)

	addPage(s, "/", "/overview", "overview", s.overview)
	addPage(s, "/findings", "/findings", "findings", s.findings)
	addPage(s, "/nodes", "/nodes", "nodes", s.nodes)
	addPage(s, "/nodes/*", "/nodes/*", "node", s.node)
	addPage(s, "/runs", "/runs", "runs", s.runs)
	addPage(s, "/runs/*", "/runs/*", "run", s.run)
	addPage(s, "/change-window", "/change-window", "window", s.window)
	addPage(s, "/alerts", "/alerts", "alerts", s.alerts)
	e.GET("/sql", s.console)
	e.POST("/retire", s.retireByForm)
	e.StaticFS("/static/", echo.MustSubFS(assets, "static"))

	e.POST(api.SQLPath, s.sql)
	e.POST(api.ReplayPath, s.replay)
	e.GET(apiPrefix+"/schema", s.schema)
	e.PUT(api.RetiredPath+"*", s.retire)
	e.DELETE(api.RetiredPath+"*", s.retire)
	e.GET(apiPrefix+"/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", docs.OpenAPI) })
	e.GET("/metrics", echo.WrapHandler(config.Metrics))
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.ready)
	return e
}

// nameRoute tells traces and metrics the route, as net/http's own router would.
func nameRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Request().Pattern = c.Path()
		return next(c)
	}
}

// page is what one address shows.
type page interface{ title() string }

func addPage[Page page](s *site, path, apiPath, template string, read func(*visit) (Page, error)) {
	handle := func(c echo.Context) error {
		v := newVisit(c)
		shown, err := read(v)
		switch {
		case err != nil:
			return err
		case v.isAPI():
			return c.JSON(http.StatusOK, shown)
		}
		return s.render(v, http.StatusOK, template, shown)
	}
	s.routes.GET(path, handle)
	s.routes.GET(apiPrefix+apiPath, handle)
}

func (s *site) ready(c echo.Context) error {
	if err := s.Ready(c.Request().Context()); err != nil {
		return c.String(http.StatusServiceUnavailable, err.Error()+"\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

type errorPage struct{ Title, Message string }

func (p errorPage) title() string { return p.Title }

// showError answers a browser with a page, and a program with JSON.
func (s *site) showError(err error, c echo.Context) {
	request := c.Request()
	if c.Response().Committed || request.Context().Err() != nil {
		return
	}
	status, message := http.StatusInternalServerError, err.Error()
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		status, message = refusal.Code, fmt.Sprint(refusal.Message)
	} else if down := s.Ready(request.Context()); down != nil {
		status, message = http.StatusServiceUnavailable, down.Error()
	} else {
		s.Log.ErrorContext(request.Context(), "a request failed", "path", request.URL.Path, "error", err)
	}

	if v := newVisit(c); !v.isAPI() && (request.Method == http.MethodGet || strings.Contains(request.Header.Get("Accept"), "text/html")) {
		err = s.render(v, status, "error", errorPage{http.StatusText(status), message})
	} else {
		err = c.JSON(status, api.Error{Message: message})
	}
	if err != nil {
		s.Log.ErrorContext(request.Context(), "cannot show an error", "error", err)
	}
}
