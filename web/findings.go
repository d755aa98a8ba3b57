package web

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

const traitsShown = 4

type findingsPage struct {
	Period   period          `json:"period"`
	Problems result[problem] `json:"problems"`
	Next     string          `json:"next"`
	// States counts the problems that fit the other filters.
	States      map[string]uint64        `json:"states"`
	Acceptances result[query.Acceptance] `json:"acceptances"`

	State string `json:"-"`
	Total uint64 `json:"-"`
}

// problem is one with all that is needed to act on it.
type problem struct {
	query.Problem
	explain.Advice
	query.Example
	// ExampleMessage is the example run's own wording, where the message has lost some of it.
	ExampleMessage string            `json:"example_message"`
	Trend          []query.TrendStep `json:"trend"`
	Traits         []query.Trait     `json:"in_common"`
	// Deploy is one that began in the hour before it did, in its example's environment.
	Deploy *query.Deploy `json:"began_with_deploy"`

	// Breaks is the error that the example run got through this problem, where that is another one.
	Breaks    string    `json:"-"`
	Sparkline sparkline `json:"-"`
	// ByHand has the dashboard's acceptances of it that are in force.
	ByHand []query.Acceptance `json:"-"`
}

func (p *findingsPage) title() string { return "Findings" }

func (s *site) findings(v *visit) (*findingsPage, error) {
	asked, page := v.period(), v.page()
	filter := query.ProblemFilter{
		ID: v.id("problem"), State: v.oneOf("state", append(choices["state"], query.Any)...),
		Kind: v.oneOf("finding", append(choices["finding"], diagnose.KindError)...), Search: v.text("search"), Reason: v.reason(),
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, _, err := s.extent(v)
	if err != nil {
		return nil, err
	}
	p := &findingsPage{Period: v.show(asked, stored), State: cmp.Or(filter.State, "active")}
	if filter.Past = p.Period.Past(); filter.ID != "" || filter.Past { // A link in a ticket must still show what has cleared.
		p.State = cmp.Or(filter.State, query.Any)
	}
	if filter.State = p.State; p.State == query.Any {
		filter.State = ""
	}

	var (
		problems result[query.Problem]
		traits   []query.Trait
		deploys  result[query.Deploy]
	)
	r := s.reads(v)
	load(r, &problems, query.Problems(p.Period.Covered(), filter, page))
	r.Go(func() (err error) { // Those of the listed problems alone would take as long, and have to wait for them.
		if traits, err = readShared(r, query.Traits(p.Period.Covered(), filter.ID)); err == nil {
			traits, err = query.TellingTraits(r.ctx, r.db, p.Period.Covered(), traits)
		}
		return err
	})
	load(r, &deploys, query.DeployHistory())
	load(r, &p.Acceptances, query.Acceptances(""))
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Next = cut(&problems, page.Limit)
	if p.States, p.Total, err = tallyOf(s, v, query.States, problems.Rows, query.ProblemsByState(p.Period.Covered(), filter)); err != nil {
		return nil, err
	}
	p.Problems, err = s.describe(v, p.Period, problems, traits, deploys.Rows)
	for i, one := range p.Problems.Rows {
		p.Problems.Rows[i].ByHand = only(p.Acceptances.Rows, func(a query.Acceptance) bool { return a.ProblemID == one.ID && !a.Expired })
	}
	return p, err
}

// describe adds to each problem its words, its trend, its deploy, and its own among the traits.
func (s *site) describe(v *visit, shown period, found result[query.Problem], traits []query.Trait, deploys []query.Deploy) (result[problem], error) {
	described := result[problem]{SQL: found.SQL}
	if len(found.Rows) == 0 {
		return described, nil
	}
	var (
		ids        []string
		exampleIDs []run.ID
	)
	for _, one := range found.Rows {
		example, err := run.ParseID(one.ExampleRunID)
		if err != nil {
			return described, err
		}
		ids, exampleIDs = append(ids, one.ID), append(exampleIDs, example)
	}
	var (
		examples result[diagnose.Summary]
		shownBy  result[query.Example]
		trends   result[query.TrendStep]
	)
	r := s.reads(v)
	load(r, &examples, query.Summaries(exampleIDs...))
	load(r, &shownBy, query.Examples(exampleIDs...))
	load(r, &trends, query.Trends(shown.Range, shown.step(), ids))
	if err := r.Wait(); err != nil {
		return described, err
	}

	for _, one := range found.Rows {
		var example diagnose.Summary
		if i := slices.IndexFunc(examples.Rows, func(r diagnose.Summary) bool { return r.RunID == one.ExampleRunID }); i >= 0 {
			example = examples.Rows[i]
		}
		var own query.Example
		if i := slices.IndexFunc(shownBy.Rows, func(e query.Example) bool { return e.RunID == one.ExampleRunID && e.ProblemID == one.ID }); i >= 0 {
			own = shownBy.Rows[i]
		}
		cause := one.Diagnosed()
		cause.Remedy = own.Remedy
		p := problem{
			Problem: one, Example: own, Advice: explain.Advise(cause, one.Kinds, &example), ExampleMessage: cause.InFull(&example),
			Trend:  only(trends.Rows, func(step query.TrendStep) bool { return step.ProblemID == one.ID }),
			Traits: only(traits, func(trait query.Trait) bool { return trait.ProblemID == one.ID }),
		}
		if slices.Contains(one.Kinds, diagnose.KindError) && one.FallbackRuns > 0 && len(example.Errors) > 0 && example.Errors[0] != one.Message && !strings.Contains(one.Message, "*") {
			p.Breaks = example.Errors[0]
		}
		if !p.Silent() {
			p.Deploy = deployBefore(deploys, example.Environment, p.LastBegan())
		}
		p.Traits = p.Traits[:min(traitsShown, len(p.Traits))]
		p.Sparkline = trendOf(timeAxis{shown, v.zone}, p.Trend)
		described.Rows = append(described.Rows, p)
	}
	return described, nil
}

func only[Row any](rows []Row, keep func(Row) bool) []Row {
	kept := []Row{}
	for _, row := range rows {
		if keep(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

// Silent reports whether the problem is one that no run shows.
func (p problem) Silent() bool { return p.Cause == diagnose.KindSilent }

// LastBegan is when it came back, or else began.
func (p problem) LastBegan() time.Time {
	if p.BackAt != nil && p.BackAt.After(p.BeganAt) {
		return *p.BackAt
	}
	return p.BeganAt
}

// IsBack reports whether it has returned since it cleared, and is still there.
func (p problem) IsBack() bool { return p.BackAt != nil && p.State != "cleared" }

func trendOf(x timeAxis, trend []query.TrendStep) sparkline {
	columns := make([]column, len(trend))
	for i, step := range trend {
		columns[i] = column{step.Time, human.Count(step.Runs, "run"), []float64{float64(step.Runs)}}
	}
	return sparklineOf(x, "Runs over time", columns)
}
