package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/query"
)

// maxQuerySize is ClickHouse's own default.
const maxQuerySize = 256 << 10

func (s *site) sql(c echo.Context) error {
	if s.SQLReader == nil {
		return echo.NewHTTPError(http.StatusForbidden, s.SQLOff)
	}
	text, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxQuerySize))
	if err != nil {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, "the query is cut off or over the limit of 256 KiB")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return echo.NewHTTPError(http.StatusBadRequest, "the query is empty: send it as the request's body")
	}

	result, err := query.AdHoc(c.Request().Context(), s.SQLReader, string(text))
	if err == nil {
		return c.JSON(http.StatusOK, result)
	}
	if refusal, ok := errors.AsType[*clickhouse.Exception](err); ok {
		return echo.NewHTTPError(http.StatusBadRequest, refusal.Message)
	}
	if s.Ready(c.Request().Context()) != nil {
		return err
	}
	return echo.NewHTTPError(http.StatusBadRequest,
		fmt.Sprintf("cannot read the query's result (%v): leave out any FORMAT clause, and wrap a column of an unusual type in toString()", err))
}
