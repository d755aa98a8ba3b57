package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/server/api"
)

// suspicion is how long a request may wait before ClickHouse is asked whether it is there.
const suspicion = 2 * time.Second

// watchStore ends a request that waits for a ClickHouse that hangs. A time limit would also end those that are only slow.
func (s *site) watchStore(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		ctx, cancel := context.WithCancelCause(request.Context())
		defer cancel(nil)
		go func() {
			for ticks := time.Tick(suspicion); ; {
				select {
				case <-ctx.Done():
					return
				case <-ticks:
				}
				if down := s.StoreDown(ctx); down != nil {
					cancel(storeOutage(down))
				}
			}
		}()
		c.SetRequest(request.WithContext(ctx))
		err := next(c)
		c.SetRequest(request)
		if outage, ok := errors.AsType[*echo.HTTPError](context.Cause(ctx)); ok && err != nil {
			return outage
		}
		return err
	}
}

func storeOutage(down error) *echo.HTTPError {
	return echo.NewHTTPError(http.StatusServiceUnavailable,
		fmt.Sprintf("ClickHouse does not answer (%v). New runs wait in the queue, and are stored once it is back.", down))
}

// ready is open to all, so it names the part that is down and no more.
func (s *site) ready(c echo.Context) error {
	ctx := c.Request().Context()
	soon, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	if _, err := s.Backlog(soon); err != nil {
		return c.String(http.StatusServiceUnavailable, api.QueueDown)
	}
	if s.StoreDown(ctx) != nil {
		return c.String(http.StatusServiceUnavailable, api.StoreDown)
	}
	return c.String(http.StatusOK, "ok\n")
}
