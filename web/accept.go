package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/judge/policy"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const (
	acceptancesRoute = apiPrefix + "/acceptances"
	maxReasonLength  = 1000
)

// acceptRequest is for the problem's nodes that fit both Nodes and Labels. With neither it is for every node, now and later.
type acceptRequest struct {
	ProblemID string            `json:"problem_id"`
	Nodes     []string          `json:"nodes"`
	Labels    map[string]string `json:"labels"`
	Reason    string            `json:"reason"`
	Expires   string            `json:"expires"`
}

func badRequest(format string, args ...any) error {
	return echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

func (s *site) accept(c echo.Context, request acceptRequest) (none query.Acceptance, _ error) {
	v, ctx := newVisit(c), c.Request().Context()
	a := policy.ByHand{ProblemID: strings.ToLower(request.ProblemID), Reason: strings.TrimSpace(request.Reason), AcceptedBy: v.visitor().Name}
	var err error
	a.ExpiresAt, err = human.ParseTime(strings.TrimSpace(request.Expires), v.zone)
	switch {
	case a.ProblemID == "":
		return none, badRequest("Name the problem to accept, by its id.")
	case a.Reason == "" || len([]rune(a.Reason)) > maxReasonLength:
		return none, badRequest("Give the reason for accepting it, in up to %d characters.", maxReasonLength)
	case err != nil || run.KnownTime(a.ExpiresAt) == nil || !a.ExpiresAt.After(time.Now()):
		return none, badRequest("The expiry must be a date after today and before 2100, such as %s, and not %q.", inAMonth(), request.Expires)
	}
	found, err := query.Problems(query.Always, query.ProblemFilter{ID: a.ProblemID}, query.Page{}).One(ctx, s.DB)
	switch {
	case errors.Is(err, query.ErrNotFound):
		return none, echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("No stored run has the problem %.40q.", a.ProblemID))
	case err != nil:
		return none, err
	case !found.CanBeAccepted():
		return none, badRequest("This problem stands for errors that are not listed, so accepting it would hide any new one.")
	}
	certnames, err := s.nodesToAccept(c, request, a.ProblemID)
	if err != nil {
		return none, err
	}
	a.Title = explain.Title(found.Diagnosed())
	if found.Message != "" {
		a.Title += fmt.Sprintf(": %.160s", found.Message)
	}
	if err := a.Store(ctx, s.DB, certnames); err != nil {
		return none, err
	}
	s.Log.InfoContext(ctx, "accepted a problem", "problem", a.ProblemID, "nodes", len(certnames), "until", a.ExpiresAt, "by", a.AcceptedBy)
	return query.Acceptances(a.ID).One(ctx, s.DB)
}

func inAMonth() string { return time.Now().AddDate(0, 1, 0).Format(time.DateOnly) }

// nodesToAccept refuses a name that fits none, which is likely a slip.
func (s *site) nodesToAccept(c echo.Context, request acceptRequest, problemID string) (certnames []string, _ error) {
	set := query.NodeSet{Names: request.Nodes}
	for name, value := range request.Labels {
		set.Labels = withLabel(set.Labels, name, value)
	}
	if len(set.Names)+len(set.Labels) == 0 {
		return nil, nil
	}
	nodes, err := query.NodesOfProblem(problemID, set).All(c.Request().Context(), s.DB)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		certnames = append(certnames, node.Of)
	}
	for _, name := range set.Names {
		isIt := func(certname string) bool {
			return strings.HasPrefix(strings.ToLower(certname)+".", strings.ToLower(name)+".")
		}
		if !strings.ContainsAny(name, "*?") && !slices.ContainsFunc(certnames, isIt) {
			return nil, badRequest("Nothing was accepted, because %q is not among the nodes that have this problem and fit.", name)
		}
	}
	if certnames == nil {
		return nil, badRequest("Nothing was accepted, because none of the nodes that have this problem fits.")
	}
	return certnames, nil
}

func (s *site) undoAcceptance(c echo.Context, id string) (none query.Acceptance, _ error) {
	ctx, by := c.Request().Context(), newVisit(c).visitor().Name
	if err := policy.Undo(ctx, s.DB, id, by); errors.Is(err, policy.ErrNoAcceptance) {
		return none, echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("No acceptance has the id %.40q. One of the file is undone in the file.", id))
	} else if err != nil {
		return none, err
	}
	s.Log.InfoContext(ctx, "undid an acceptance", "acceptance", id, "by", by)
	return query.Acceptances(id).One(ctx, s.DB)
}

func (s *site) undoByAPI(c echo.Context) error {
	v := newVisit(c)
	if err := v.check(); err != nil {
		return err
	}
	undone, err := s.undoAcceptance(c, v.rest())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, undone)
}

// acceptByForm also undoes, and then shows the problem.
func (s *site) acceptByForm(c echo.Context) (err error) {
	var done query.Acceptance
	name, value, hasLabel := strings.Cut(c.FormValue("label"), "=")
	nodes := strings.FieldsFunc(c.FormValue("nodes"), isSeparator)
	switch {
	case c.FormValue("undo") != "":
		done, err = s.undoAcceptance(c, c.FormValue("undo"))
	case !hasLabel && strings.TrimSpace(name) != "":
		err = badRequest("%q is not a label's name and value, such as role=web.", name)
	case strings.TrimSpace(c.FormValue("nodes")) != "" && len(nodes) == 0:
		err = badRequest("%q names no node. Leave it empty for all of them.", c.FormValue("nodes"))
	default:
		request := acceptRequest{
			ProblemID: c.FormValue("problem"), Nodes: nodes, Reason: c.FormValue("reason"), Expires: c.FormValue("expires"),
		}
		if hasLabel {
			request.Labels = map[string]string{strings.TrimSpace(name): strings.TrimSpace(value)}
		}
		done, err = s.accept(c, request)
	}
	if slip, ok := errors.AsType[*echo.HTTPError](err); ok && slip.Code == http.StatusBadRequest {
		return badRequest("%v Go back to correct it: the form keeps what you typed.", slip.Message)
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, address("/findings", nil, "problem", done.ProblemID, "range", allRuns))
}
