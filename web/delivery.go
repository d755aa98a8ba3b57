package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/rediagnosis"
	"github.com/runtrail/runtrail/internal/store/retention"
	"github.com/runtrail/runtrail/query"
)

const (
	setAsideRoute = apiPrefix + "/set-aside/*"
	// partTimeout keeps the page there while one of its parts hangs, which is when it is wanted.
	partTimeout = 5 * time.Second
	replayWait  = 15 * time.Second
)

type deliveryPage struct {
	// QueueError and StoreError say why that part of the page is empty.
	QueueError string `json:"queue_error"`
	StoreError string `json:"store_error"`

	Queued        uint64                       `json:"queued_messages"`
	QueuedSeconds float64                      `json:"queued_seconds"`
	Stuck         bool                         `json:"stuck"`
	SetAsideCount uint64                       `json:"set_aside_messages"`
	SetAside      []ingest.UnfitMessage        `json:"set_aside"`
	Shippers      result[query.ShipperTrouble] `json:"shippers"`
	Refused       result[query.Refusal]        `json:"refused"`
	// TurnedAway says why shippers cannot connect, or is empty.
	TurnedAway string `json:"shippers_turned_away"`
	// Missing says why runs may be missing although none waits here, or is empty.
	Missing     string                `json:"missing"`
	Deletion    *retention.Deletion   `json:"announced_deletion"`
	Rediagnosis *rediagnosis.Progress `json:"rediagnosis"`

	Firing      []alert.FiringRule `json:"-"`
	SilentNodes uint64             `json:"-"`
}

func (*deliveryPage) title() string { return "Delivery" }

func (s *site) delivery(v *visit) (*deliveryPage, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	notices := s.Notices()
	p := &deliveryPage{SetAside: []ingest.UnfitMessage{}, Deletion: notices.Deletion, Rediagnosis: notices.Rediagnosis, TurnedAway: s.TurningAway()}
	ctx, cancel := context.WithTimeout(v.Request().Context(), partTimeout)
	defer cancel()
	r := s.readsWithin(ctx)
	load(r, &p.Shippers, query.ShipperTroubles(pageSize))
	load(r, &p.Refused, query.Refusals(pageSize))
	var fleet fleetNow
	fleet.load(r)

	backlog, err := s.Backlog(ctx)
	p.Queued, p.QueuedSeconds, p.Stuck, p.SetAsideCount = backlog.Messages, backlog.Age.Seconds(), backlog.Stuck(), backlog.SetAside
	if err == nil {
		p.SetAside, err = s.SetAside.List(ctx, pageSize)
	}
	if err != nil {
		p.QueueError = err.Error()
	}
	if err := r.Wait(); err != nil {
		p.StoreError = store.WithoutURL(err).Error()
		return p, nil
	}
	p.Firing, p.SilentNodes = s.Alerts.Firing(), countByHealth(fleet.health.Rows)["silent"]
	if fresh := s.freshness(ctx, fleet); !fresh.Sound() && fresh.State != "archive" {
		p.Missing = fresh.Message
	} else if i := slices.IndexFunc(p.Firing, func(rule alert.FiringRule) bool { return rule.MissesRuns }); i >= 0 {
		p.Missing = "The alert " + p.Firing[i].Name + " says that runs are missing."
	}
	return p, nil
}

// settleSetAside serves the API, where the route ends in an id or "all", and the page's forms.
func (s *site) settleSetAside(c echo.Context) error {
	v := newVisit(c)
	id, discard := v.rest(), c.Request().Method == http.MethodDelete
	if !v.isAPI() {
		id, discard = c.FormValue("id"), c.FormValue("action") == "discard"
	}
	settle, done := s.SetAside.Replay, "replayed"
	if discard {
		settle, done = s.SetAside.Discard, "discarded"
	}
	sequence, err := parseSetAsideID(id)
	if id == "all" {
		err = nil
	}
	var count int
	if err == nil {
		count, err = settle(c.Request().Context(), sequence)
	}
	if count > 0 {
		s.Log.InfoContext(c.Request().Context(), done+" messages that were set aside", "messages", count, "by", v.visitor().Name)
	}
	if count > 0 && !discard && !s.NoIngest { // One that fails again is then back in the list.
		soon, cancel := context.WithTimeout(c.Request().Context(), replayWait)
		defer cancel()
		_ = ingest.AwaitStored(soon, s.SetAside.Queue) // Otherwise the page shows it in the queue.
	}
	switch {
	case err != nil:
		return setAsideFailure(err)
	case v.isAPI():
		return c.JSON(http.StatusOK, api.Settled{Messages: count})
	}
	return c.Redirect(http.StatusSeeOther, "/delivery")
}

func (s *site) downloadSetAside(c echo.Context) error {
	id, err := parseSetAsideID(newVisit(c).rest())
	var body []byte
	if err == nil {
		body, err = s.SetAside.Body(c.Request().Context(), id)
	}
	if err != nil {
		return setAsideFailure(err)
	}
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="set-aside-%d.jsonl.gz"`, id))
	return c.Blob(http.StatusOK, "application/gzip", body)
}

func parseSetAsideID(text string) (uint64, error) {
	if id, err := strconv.ParseUint(text, 10, 64); err == nil && id > 0 {
		return id, nil
	}
	return 0, ingest.ErrNotSetAside
}

func setAsideFailure(err error) error {
	if errors.Is(err, ingest.ErrNotSetAside) {
		return echo.NewHTTPError(http.StatusNotFound, err.Error())
	}
	return echo.NewHTTPError(http.StatusServiceUnavailable, "the queue does not answer, or is full: "+err.Error())
}
