package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/cli/table"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/query"
)

// maxQuerySize is ClickHouse's own default.
const maxQuerySize = 256 << 10

// ask runs a person's query. An error that is the query's own is an [echo.HTTPError].
func (s *site) ask(c echo.Context, text string) (api.SQLResult, error) {
	if s.SQLReader == nil {
		return api.SQLResult{}, echo.NewHTTPError(http.StatusForbidden, s.SQLOff)
	}
	result, err := s.SQLReader.AdHoc(c.Request().Context(), text)
	if errors.Is(err, query.ErrBusy) {
		return result, echo.NewHTTPError(http.StatusTooManyRequests, err.Error())
	}
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return result, echo.NewHTTPError(http.StatusBadRequest, refusal.Message)
	}
	if err == nil || s.StoreDown(c.Request().Context()) != nil {
		return result, err
	}
	return result, echo.NewHTTPError(http.StatusBadRequest,
		fmt.Sprintf("cannot read the query's result (%v): leave out any FORMAT clause, and wrap a column of an unusual type in toString()", err))
}

func (s *site) sql(c echo.Context) error {
	v := newVisit(c)
	format := v.oneOf("format", "json", "csv")
	if err := v.check(); err != nil {
		return err
	}
	text, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxQuerySize))
	if err != nil {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, "the query is cut off or over the limit of 256 KiB")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return echo.NewHTTPError(http.StatusBadRequest, "the query is empty: send it as the request's body")
	}
	result, err := s.ask(c, string(text))
	if err != nil {
		return err
	}
	return send(c, result, format)
}

func send(c echo.Context, result api.SQLResult, format string) error {
	if format != "csv" {
		return c.JSON(http.StatusOK, result)
	}
	c.Response().Header().Set("Runtrail-Truncated", fmt.Sprint(result.Truncated))
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	return table.CSV(c.Response(), result)
}
