package web

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/store/backup"
)

func (s *site) backup(c echo.Context) error {
	ctx, began := c.Request().Context(), time.Now()
	err := backup.Write(ctx, s.DB, download{c.Response()})
	switch {
	case err == nil:
		s.Log.InfoContext(ctx, "made a backup", "by", newVisit(c).visitor().Name, "took", time.Since(began).Round(time.Second))
	case c.Response().Committed:
		s.Log.ErrorContext(ctx, "a backup failed halfway", "error", err)
		panic(http.ErrAbortHandler) // Or the client would take it for whole.
	}
	return err
}

// download may take any time, as long as the client keeps reading.
type download struct{ response *echo.Response }

func (d download) Write(p []byte) (int, error) {
	if !d.response.Committed {
		d.response.Header().Set(echo.HeaderContentType, "application/zip")
		d.response.Header().Set(echo.HeaderContentDisposition, `attachment; filename="runtrail-backup.zip"`)
	}
	_ = http.NewResponseController(d.response).SetWriteDeadline(time.Now().Add(answerTimeout))
	return d.response.Write(p)
}
