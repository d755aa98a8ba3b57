package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/input/redact"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/query"
)

const (
	erasePath = "/erase"
	// maxErased keeps the statement that names them within ClickHouse's max_query_size.
	maxErased = 1000
)

type erasePage struct {
	Certname string
	api.Removal
}

func (p erasePage) title() string { return "Erase " + p.Certname }

// eraseByForm says what it would touch, and does it when the page's form is posted.
func (s *site) eraseByForm(c echo.Context) error {
	certname := c.FormValue("certname")
	found, err := s.erase(c, api.Erase{Certnames: []string{certname}, Confirm: c.Request().Method == http.MethodPost})
	if err != nil {
		return err
	} else if len(found.Touched())+len(found.Erased) == 0 {
		return noNode(certname, query.ErrNotFound)
	}
	return s.render(newVisit(c), http.StatusOK, "erase", erasePage{certname, found})
}

func (s *site) erase(c echo.Context, request api.Erase) (api.Removal, error) {
	if len(request.Certnames) == 0 || len(request.Certnames) > maxErased {
		return api.Removal{}, echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf("name from 1 to %d nodes", maxErased))
	}
	for _, certname := range request.Certnames {
		if err := run.ValidateCertname(certname); err != nil {
			return api.Removal{}, echo.NewHTTPError(http.StatusBadRequest, "a certname will not do: "+err.Error())
		}
	}
	return s.remove(c, "erase", request.Confirm, func(ctx context.Context) (api.Removal, error) {
		return s.Remover.Erase(ctx, request.Certnames, request.Confirm)
	})
}

func (s *site) scrub(c echo.Context, request api.Scrub) (api.Removal, error) {
	patterns := make([]redact.Pattern, len(request.Patterns))
	for i, text := range request.Patterns {
		if err := patterns[i].UnmarshalText([]byte(text)); err != nil {
			return api.Removal{}, echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf("pattern %d: %v", i+1, err))
		}
	}
	return s.remove(c, "scrub", request.Confirm, func(ctx context.Context) (api.Removal, error) {
		return s.Remover.Scrub(ctx, patterns, request.Confirm)
	})
}

// remove sees a confirmed one through, even if a proxy or a browser stops waiting.
func (s *site) remove(c echo.Context, what string, confirmed bool, do func(context.Context) (api.Removal, error)) (api.Removal, error) {
	ctx := c.Request().Context()
	if !confirmed {
		return do(ctx)
	}
	log := s.Log.With("by", newVisit(c).visitor().Name)
	found, err := do(context.WithoutCancel(ctx))
	switch {
	case errors.Is(err, ingest.ErrStuck):
		return found, echo.NewHTTPError(http.StatusConflict, fmt.Sprintf("nothing was changed, because %v, which could bring back what goes: see /delivery", err))
	case err != nil:
		log.ErrorContext(ctx, "could not finish the "+what, "error", store.WithoutURL(err))
		return found, echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("the %s is not complete, and asking again will finish it: %v", what, store.WithoutURL(err)))
	}
	log.InfoContext(ctx, "finished the "+what, "nodes", len(found.Nodes), "runs", found.Runs)
	return found, nil
}
