package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/query"
)

func (s *site) setRetired(c echo.Context, certname string, retired bool) error {
	ctx := c.Request().Context()
	if _, err := query.NodeExtent(certname).One(ctx, s.DB); err != nil {
		return noNode(certname, err)
	}
	s.Log.InfoContext(ctx, "setting a node's retirement", "certname", certname, "retired", retired, "by", newVisit(c).visitor().Name)
	return policy.Retire(ctx, s.DB, certname, retired)
}

func (s *site) retire(c echo.Context) error {
	v := newVisit(c)
	if err := v.check(); err != nil {
		return err
	}
	answer := api.Retirement{Certname: v.rest(), Retired: c.Request().Method == http.MethodPut}
	if err := s.setRetired(c, answer.Certname, answer.Retired); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (s *site) retireByForm(c echo.Context) error {
	certname := c.FormValue("certname")
	if err := s.setRetired(c, certname, c.FormValue("retired") == "true"); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, nodeURL(certname))
}
