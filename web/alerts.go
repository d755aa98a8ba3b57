package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/query"
)

const maxRulesSize = 1 << 20

type alertsPage struct{ alert.Status }

func (p *alertsPage) title() string { return "Alerts" }

func (s *site) alerts(v *visit) (*alertsPage, error) {
	if err := v.check(); err != nil {
		return nil, err
	}
	return &alertsPage{s.Alerts.Status()}, nil
}

// shownAlert is an alert in a list of those of all rules.
type shownAlert struct {
	alert.Alert
	Rule alert.RuleStatus
}

// Group has the labels that tell the alert from the rule's others.
func (a shownAlert) Group() map[string]string {
	group := map[string]string{}
	for name, value := range a.Labels {
		if _, fixed := a.Rule.Labels[name]; !fixed {
			group[name] = value
		}
	}
	return group
}

// LinkText names what its link leads to.
func (a shownAlert) LinkText() string {
	path, _, _ := strings.Cut(a.Link, "?")
	return map[string]string{"/runs": "Its runs", "/nodes": "Its nodes", "/sql": "Its query", "/": "The overview"}[path]
}

// Lasted is how long a resolved alert fired.
func (a shownAlert) Lasted() float64 { return a.ResolvedAt.Sub(*a.FiredAt).Seconds() }

// In lists the alerts that are firing or pending, in the order of the rules.
func (p *alertsPage) In(state alert.State) (alerts []shownAlert) {
	for _, rule := range p.Rules {
		for _, a := range rule.Alerts {
			if a.State == state {
				alerts = append(alerts, shownAlert{a, rule})
			}
		}
	}
	return alerts
}

// History lists the resolved alerts, the last to fire first.
func (p *alertsPage) History() (alerts []shownAlert) {
	for _, rule := range p.Rules {
		for _, a := range rule.History {
			alerts = append(alerts, shownAlert{a, rule})
		}
	}
	for _, a := range p.Removed {
		alerts = append(alerts, shownAlert{Alert: a})
	}
	slices.SortStableFunc(alerts, func(a, b shownAlert) int { return b.FiredAt.Compare(*a.FiredAt) })
	return alerts
}

// Blind reports whether any rule has no result, so that the lack of alerts means nothing.
func (p *alertsPage) Blind() bool {
	return slices.ContainsFunc(p.Rules, func(r alert.RuleStatus) bool { return r.EvaluatedAt == nil || r.Error != "" })
}

// alertBehind is the alert whose runs or nodes a list shows, from which of its readings.
type alertBehind struct {
	alert.Alert
	Readings string
}

// behindAlert reads the alert parameter of the list at path. The alert is nil without one.
func (s *site) behindAlert(v *visit, path string) (*alertBehind, query.Condition) {
	id, readings := v.id("alert"), v.oneOf("readings", alert.Readings...)
	if id == "" {
		return nil, query.Condition{}
	}
	found, _, err := s.Alerts.Behind(id, "")
	if err != nil {
		v.refuse("alert", "%v", err)
	} else if !strings.HasPrefix(found.Link, path) {
		v.refuse("alert", "what lies behind that one is at %s", found.Link)
	}
	if readings == "" && found.IsAboutNodes() && found.ResolvedAt == nil { // The others no longer need attention.
		readings = "last"
	}
	found, condition, _ := s.Alerts.Behind(id, readings)
	return &alertBehind{found, cmp.Or(readings, "all")}, condition
}

func (s *site) replay(c echo.Context) error {
	v := newVisit(c)
	r := query.Range{Since: v.time("since"), Until: v.time("until")}
	if r.Until.IsZero() || r.Until.After(time.Now()) {
		r.Until = time.Now()
	}
	if r.Since.IsZero() || !r.Since.Before(r.Until) {
		v.refuse("since", "it is needed, and must be before until and in the past")
	}
	if err := v.check(); err != nil {
		return err
	}
	content, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, maxRulesSize))
	if err != nil {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the rules are cut off or over the limit of %d MiB", maxRulesSize>>20))
	}
	file, err := alert.Parse("the request's body", content)
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, err.Error())
	}
	replay, err := alert.Sources{DB: s.DB, SQLReader: s.SQLReader, SQLOff: s.SQLOff}.Replay(c.Request().Context(), file.Rules, r)
	if errors.Is(err, alert.ErrNoRuns) {
		return echo.NewHTTPError(http.StatusNotFound, err.Error())
	} else if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, replay)
}
