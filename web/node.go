package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/query"
)

// shortHistory is one that would be a sliver in the charts of a whole day.
const shortHistory = 2 * time.Hour

// mostStays is about as many as a ribbon can show.
const mostStays = 500

const mostErrors = 10

type nodePage struct {
	Node     query.Node              `json:"node"`
	Period   period                  `json:"period"`
	Findings result[query.Finding]   `json:"findings"`
	Errors   result[query.NodeError] `json:"errors"`
	// MoreErrors means that Errors leaves some out.
	MoreErrors bool               `json:"more_errors"`
	Stays      result[query.Stay] `json:"environments"`
	// StaysSince is when the first of Stays began, if earlier ones are left out.
	StaysSince   *time.Time                 `json:"environments_since"`
	Durations    result[query.DurationStep] `json:"durations"`
	Unreported   result[query.Compile]      `json:"unreported_failures"`
	Certificates result[query.Certificate]  `json:"certificates"`
	// The runs are the node's whole history, whatever the period.
	runList

	Ribbon        ribbon `json:"-"`
	DurationChart chart  `json:"-"`
}

func (p *nodePage) title() string { return p.Node.Certname }

func (s *site) node(v *visit) (*nodePage, error) {
	certname, asked := v.rest(), v.period()
	filter := query.RunFilter{Range: query.Always, Certname: certname, Eventful: v.flag("eventful")}
	page := v.runPaging()
	if err := v.check(); err != nil {
		return nil, err
	}
	p, r := &nodePage{}, s.reads(v)
	// These two need not wait for the period.
	p.load(r, filter, page)
	r.Go(func() (err error) {
		one := query.OneNode(certname)
		if p.Node, err = shared(r, one.SQL, one.One); errors.Is(err, query.ErrNotFound) {
			return echo.NewHTTPError(http.StatusServiceUnavailable, fmt.Sprintf("The first runs of %s have only just arrived. Try again in a moment.", certname))
		}
		return err
	})
	stored, err := query.NodeExtent(certname).One(v.Request().Context(), s.DB)
	if err != nil {
		_ = r.Wait() // The extent's error says more.
		if lower := strings.ToLower(certname); lower != certname && errors.Is(err, query.ErrNotFound) {
			return nil, errors.Join(errAnswered, v.Redirect(http.StatusSeeOther, address(strings.TrimSuffix(v.Path(), "*")+url.PathEscape(lower), v.params)))
		}
		return nil, noNode(certname, err)
	}
	if asked == (period{}) && stored.Last.Sub(stored.First) < shortHistory {
		asked.Name = allRuns
	}
	p.Period = v.show(asked, stored)
	load(r, &p.Findings, query.Findings(p.Period.Covered(), query.FindingFilter{Certname: certname}))
	load(r, &p.Errors, query.Errors(certname, p.Period.Range, mostErrors+1))
	load(r, &p.Unreported, query.UnreportedFailures(p.Period.Covered(), query.NodeSet{Names: []string{certname}}, 1))
	load(r, &p.Certificates, query.CertificatesOf(certname))
	load(r, &p.Stays, query.Stays(certname, p.Period.Range, mostStays+1))
	load(r, &p.Durations, query.Durations(certname, p.Period.Range, p.Period.step()))
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if p.MoreErrors = len(p.Errors.Rows) > mostErrors; p.MoreErrors {
		p.Errors.Rows = p.Errors.Rows[:mostErrors]
	}
	if len(p.Stays.Rows) > mostStays {
		p.Stays.Rows = p.Stays.Rows[1:]
		p.StaysSince = &p.Stays.Rows[0].FirstRunAt
	}
	x := timeAxis{p.Period, v.zone}
	p.Ribbon, p.DurationChart = newRibbon(x, p.Node, p.Stays.Rows), p.durationChart(v, x)
	return p, nil
}

func noNode(certname string, err error) error {
	if errors.Is(err, query.ErrNotFound) {
		return echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("No runs of %s are stored.", certname))
	}
	return err
}

// Interval is the node's usual one in words, if it has one.
func (p *nodePage) Interval() string {
	if p.Node.UsualIntervalSeconds == nil {
		return ""
	}
	return human.Seconds(float64(*p.Node.UsualIntervalSeconds))
}

// Silence says why the node is silent, if it is.
func (p *nodePage) Silence() explain.Advice {
	return explain.Advise(diagnose.Problem{Cause: diagnose.KindSilent, Message: p.Node.AgentState}, nil, nil)
}

// SilenceAccepted reports whether the site has accepted that the node is silent.
func (p *nodePage) SilenceAccepted() bool {
	return slices.Contains(p.Node.Accepted, diagnose.KindSilent)
}

func (p *nodePage) durationChart(v *visit, x timeAxis) chart {
	var (
		columns     []column
		total, lost float64
	)
	for _, step := range p.Durations.Rows {
		churn := min(step.ChurnSeconds, step.Seconds)
		tooltip := human.Seconds(step.Seconds)
		if step.Runs > 1 {
			tooltip += ", the mean of " + human.Count(step.Runs, "run")
		}
		if churn > 0 {
			tooltip += fmt.Sprintf("\nchurn: %s, or %s", human.Seconds(churn), human.Percent(churn/step.Seconds))
		}
		total, lost = total+step.Seconds*float64(step.Runs), lost+churn*float64(step.Runs)
		columns = append(columns, column{step.Time, tooltip, []float64{step.Seconds - churn, churn}})
	}
	work := series{Class: "work", Label: "the run's own work", URL: v.countedRuns("certname", p.Node.Certname)}
	churn := series{Class: "churn", Texture: "stripes", Label: "churn", URL: v.during("/runs", "certname", p.Node.Certname, "finding", diagnose.KindPluginChurn)}
	if total > 0 {
		work.Total = human.Percent(1 - lost/total)
	}
	if lost > 0 {
		churn.Total = human.Percent(lost/total) + ", " + human.Seconds(lost)
	}
	c := chart{Title: "Run duration", SQL: p.Durations.SQL, Series: []series{work, churn}}
	return c.plot(x, secondsAxis, columns, "certname", p.Node.Certname)
}
