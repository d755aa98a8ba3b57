package web

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const pageSize = 50

type nodesPage struct {
	Search string
	Nodes  []query.Node
	// Next is the key of the next page, if there is one.
	Next string
}

func (s *site) nodes(c echo.Context) (err error) {
	page := nodesPage{Search: c.QueryParam("search")}
	page.Nodes, err = s.Store.Nodes(c.Request().Context(), query.NodeFilter{Search: page.Search, After: c.QueryParam("after"), Limit: pageSize + 1})
	if err != nil {
		return err
	}
	if len(page.Nodes) > pageSize {
		page.Nodes, page.Next = page.Nodes[:pageSize], page.Nodes[pageSize-1].Certname
	}
	return s.render(c, http.StatusOK, "nodes", "Nodes", page)
}

type nodePage struct {
	Node     query.Node
	Period   period
	Findings []query.Finding
	Runs     []diagnose.Summary
	// Older is the key of the next page of runs, if there is one.
	Older string
}

func (s *site) node(c echo.Context) (err error) {
	ctx, certname := c.Request().Context(), pathAfter(c, "/nodes/")
	var page nodePage
	if page.Node, err = s.Store.Node(ctx, certname); errors.Is(err, query.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("No runs of %s are stored.", certname))
	} else if err != nil {
		return err
	}
	if page.Period, err = choosePeriod(c, query.Extent{First: page.Node.FirstRunAt, Last: page.Node.LastRunAt}); err != nil {
		return err
	}
	filter := query.HistoryFilter{Certname: certname, Limit: pageSize + 1}
	if before := c.QueryParam("before"); before != "" {
		id, err := run.ParseID(before)
		if err != nil {
			return echo.NewHTTPError(http.StatusBadRequest, "before: "+err.Error())
		}
		filter.Before = &id
	}

	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() (err error) {
		page.Findings, err = s.Store.Findings(ctx, page.Period.Range, certname)
		return err
	})
	reads.Go(func() (err error) { page.Runs, err = s.Store.History(ctx, filter); return err })
	if err := reads.Wait(); err != nil {
		return err
	}
	if len(page.Runs) > pageSize {
		page.Runs, page.Older = page.Runs[:pageSize], page.Runs[pageSize-1].RunID
	}
	return s.render(c, http.StatusOK, "node", certname, page)
}
