package web

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/query"
)

type overviewPage struct {
	Period  period
	LastRun time.Time

	Runs, FallbackRuns, HarmfulRuns uint64
	ChurnRuns                       uint64
	ChurnSeconds                    float64

	FallbackChart, ChurnChart chart
	Sections                  []section
}

func (p overviewPage) Flapping() section { return p.Sections[0] }

func (p overviewPage) FallbackRate() float64 { return share(p.FallbackRuns, p.Runs) }

func (s *site) overview(c echo.Context) error {
	stored, err := s.Store.Extent(c.Request().Context())
	if errors.Is(err, query.ErrNotFound) {
		return s.render(c, http.StatusOK, "welcome", "No runs yet", c.Scheme()+"://"+c.Request().Host)
	} else if err != nil {
		return err
	}
	page := overviewPage{LastRun: stored.Last}
	if page.Period, err = choosePeriod(c, stored); err != nil {
		return err
	}

	var (
		fallbacks []query.FallbackStep
		churn     []query.ChurnStep
		findings  []query.Finding
	)
	span, step := page.Period.Range, page.Period.Step
	reads, ctx := errgroup.WithContext(c.Request().Context())
	reads.Go(func() (err error) { fallbacks, err = s.Store.FallbackRate(ctx, span, step); return err })
	reads.Go(func() (err error) { churn, err = s.Store.ChurnTime(ctx, span, step); return err })
	reads.Go(func() (err error) { findings, err = s.Store.Findings(ctx, span, ""); return err })
	if err := reads.Wait(); err != nil {
		return err
	}

	page.addFallbacks(fallbacks)
	page.addChurn(churn)
	page.Sections = sortIntoSections(findings, c.QueryParam("all"))
	return s.render(c, http.StatusOK, "overview", "Overview", page)
}

func (p *overviewPage) addFallbacks(steps []query.FallbackStep) {
	var columns []column
	for _, step := range steps {
		p.Runs += step.Runs
		p.FallbackRuns += step.FallbackRuns
		p.HarmfulRuns += step.HarmfulRuns
		columns = append(columns, column{
			time:   step.Time,
			values: []float64{share(step.HarmfulRuns, step.Runs), share(step.FallbackRuns-step.HarmfulRuns, step.Runs)},
			tooltip: fmt.Sprintf("%s, or %s of %s, fell back; %s with an impact", percent(share(step.FallbackRuns, step.Runs)),
				human.Number(step.FallbackRuns), human.Count(step.Runs, "run"), human.Number(step.HarmfulRuns)),
		})
	}
	y := axis{[]float64{0.01, 0.02, 0.05, 0.1, 0.25}, percent}
	p.FallbackChart = newChart("The share of runs that fell back, over time", p.Period, y, []string{"harmful", "harmless"}, columns)
}

func (p *overviewPage) addChurn(steps []query.ChurnStep) {
	var columns []column
	for _, step := range steps {
		p.ChurnRuns += step.Runs
		p.ChurnSeconds += step.Seconds
		columns = append(columns, column{
			time: step.Time, values: []float64{step.Seconds},
			tooltip: human.Seconds(step.Seconds) + " in " + human.Count(step.Runs, "run"),
		})
	}
	y := axis{[]float64{1, 2, 5, 15, 60, 120, 300, 600, 1200, 3600}, human.Seconds}
	p.ChurnChart = newChart("The time that runs lost to plugin churn, over time", p.Period, y, []string{"churn"}, columns)
}

func share(part, whole uint64) float64 {
	return float64(part) / float64(max(whole, 1))
}
