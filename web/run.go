package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

// foldFrom is how many plugin lines in a row are folded away.
const foldFrom = 6

type runPage struct {
	query.RunDetail
	Explanations []explanation
	Resources    []diagnose.Event
	Log          []logGroup
}

type explanation struct {
	diagnose.Explanation
	Lines []query.LogLine
	// OtherRunID is the run that this one was held against.
	OtherRunID string
}

// logGroup is a stretch of the log that is all plugin changes, or has none.
type logGroup struct {
	Lines   []query.LogLine
	plugins bool
}

func (g logGroup) Folded() bool { return g.plugins && len(g.Lines) >= foldFrom }

func (s *site) run(c echo.Context) error {
	id, err := run.ParseID(pathAfter(c, "/runs/"))
	if err != nil {
		return echo.NewHTTPError(http.StatusNotFound, err.Error()+".")
	}
	detail, err := s.Store.Run(c.Request().Context(), id)
	if errors.Is(err, query.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("The run %s is not stored. It may be past the retention, or still on its way.", id))
	} else if err != nil {
		return err
	}

	page := runPage{RunDetail: detail, Explanations: explain(detail), Log: groupLog(detail)}
	if detail.Churn != nil {
		page.ChurnSeconds = detail.Churn.Seconds
	}
	for _, event := range detail.Events {
		if strings.HasPrefix(event.Type, "resource_") {
			page.Resources = append(page.Resources, event)
		}
	}
	return s.render(c, http.StatusOK, "run", "Run of "+detail.Certname, page)
}

// explain adds what only other runs show to the run's own findings.
func explain(detail query.RunDetail) (explanations []explanation) {
	all := diagnose.Explain(&detail.Summary, detail.Events)
	if churn := detail.Churn; churn != nil && churn.AcrossRuns {
		all = append(all, diagnose.ExplainChurnAcrossRuns(&detail.Summary, churn.PluginsRestored, churn.Seconds))
	}
	if flapping := detail.Flapping; flapping != nil && !slices.Contains(detail.Findings, diagnose.KindFlapping) {
		all = append(all, diagnose.ExplainFlapping(&detail.Summary, flapping.Environments, flapping.AcrossRuns))
	}
	otherRuns := map[diagnose.Kind]string{}
	for _, compared := range detail.Compared {
		all = append(all, diagnose.ExplainCompared(compared.Kind, compared.Detail, &detail.Summary, detail.Events))
		otherRuns[compared.Kind] = compared.OtherRunID
	}
	for _, one := range diagnose.WithoutRepeatedRemedies(all) {
		shown := explanation{Explanation: one, OtherRunID: otherRuns[one.Kind]}
		for _, line := range one.Evidence {
			shown.Lines = append(shown.Lines, detail.Logs[line-1])
		}
		explanations = append(explanations, shown)
	}
	return explanations
}

func groupLog(detail query.RunDetail) (groups []logGroup) {
	pluginLines := map[uint32]bool{}
	for _, event := range detail.Events {
		switch event.Type {
		case diagnose.EventPluginAdded, diagnose.EventPluginRemoved, diagnose.EventPluginOverwritten:
			pluginLines[event.LogLine] = true
		}
	}
	for _, line := range detail.Logs {
		if len(groups) == 0 || groups[len(groups)-1].plugins != pluginLines[line.Line] {
			groups = append(groups, logGroup{plugins: pluginLines[line.Line]})
		}
		last := &groups[len(groups)-1]
		last.Lines = append(last.Lines, line)
	}
	return groups
}
