// Package web is the dashboard and the HTTP API. Pages are rendered on the
// server, and load nothing from anywhere else.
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

	"github.com/runtrail/runtrail/internal/api"
	"github.com/runtrail/runtrail/query"
)

//go:embed static templates
var assets embed.FS

// Config is what the routes need.
type Config struct {
	Store *query.Store
	// SQLReader runs ad-hoc SQL. Where it is nil, SQLOff tells people why.
	SQLReader clickhouse.Conn
	SQLOff    string
	// Ready says what is down, if anything.
	Ready func(context.Context) error
	// Simulated labels every page as showing made-up data.
	Simulated bool
	Log       *slog.Logger
}

type site struct{ Config }

// New returns the routes, to which a caller may add others.
func New(config Config) *echo.Echo {
	s := &site{config}
	e := echo.New()
	e.HTTPErrorHandler = s.showError
	e.Use(
		middleware.Recover(),
		middleware.SecureWithConfig(middleware.SecureConfig{
			ContentTypeNosniff:    "nosniff",
			ContentSecurityPolicy: "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		}),
		echo.WrapMiddleware(http.NewCrossOriginProtection().Handler),
	)

	e.GET("/", s.overview)
	e.GET("/nodes", s.nodes)
	e.GET("/nodes/*", s.node)
	e.GET("/runs/*", s.run)
	e.StaticFS("/static/", echo.MustSubFS(assets, "static"))

	e.POST(api.SQLPath, s.sql)
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/readyz", s.ready)
	return e
}

func (s *site) ready(c echo.Context) error {
	if err := s.Ready(c.Request().Context()); err != nil {
		return c.String(http.StatusServiceUnavailable, err.Error()+"\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

type errorPage struct{ Title, Message string }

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
		s.Log.Error("a request failed", "path", request.URL.Path, "error", err)
	}

	if request.Method == http.MethodGet && !strings.HasPrefix(request.URL.Path, "/api/") {
		title := http.StatusText(status)
		err = s.render(c, status, "error", title, errorPage{title, message})
	} else {
		err = c.JSON(status, api.Error{Message: message})
	}
	if err != nil {
		s.Log.Error("cannot show an error", "error", err)
	}
}

// pathAfter returns the rest of the path, unescaped.
func pathAfter(c echo.Context, prefix string) string {
	return strings.TrimPrefix(c.Request().URL.Path, prefix)
}
