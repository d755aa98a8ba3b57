package web

import (
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/store/retention"
	"github.com/runtrail/runtrail/query"
)

const (
	topProblems   = 5
	topFlapping   = 6
	latestDeploys = 5
)

type overviewPage struct {
	Period      period            `json:"period"`
	Freshness   freshness         `json:"freshness"`
	Undelivered query.Undelivered `json:"undelivered"`
	// TurnedAway says why shippers cannot connect, or is empty.
	TurnedAway string              `json:"shippers_turned_away"`
	Deletion   *retention.Deletion `json:"announced_deletion"`
	Firing     []alert.FiringRule  `json:"firing"`
	// Health counts the nodes by it, as they are now.
	Health map[string]uint64 `json:"health"`
	Totals totals            `json:"totals"`

	Fallbacks result[query.FallbackStep] `json:"fallbacks"`
	Outcomes  result[query.OutcomeStep]  `json:"outcomes"`
	Churn     result[query.ChurnStep]    `json:"churn"`
	RunTime   result[query.RunTimeStep]  `json:"run_time"`
	Deploys   result[query.Deploy]       `json:"latest_deploys"`
	Problems  result[problem]            `json:"top_problems"`
	Flapping  result[query.Finding]      `json:"flapping"`
	LookGreen result[greenGroup]         `json:"look_green"`

	// Empty is for a store without runs, and Server and NATS are then where to send some.
	Empty  bool    `json:"-"`
	NATS   string  `json:"-"`
	Server string  `json:"-"`
	Charts []chart `json:"-"`
}

type totals struct {
	Runs         uint64  `json:"runs"`
	FallbackRuns uint64  `json:"fallback_runs"`
	HarmfulRuns  uint64  `json:"harmful_runs"`
	FallbackRate float64 `json:"fallback_rate"`
	ChurnRuns    uint64  `json:"churn_runs"`
	ChurnSeconds float64 `json:"churn_seconds"`
	// Nodes leaves out the retired, and UnwellNodes those that are ok too.
	Nodes         uint64 `json:"nodes"`
	UnwellNodes   uint64 `json:"unwell_nodes"`
	FlappingNodes uint64 `json:"flapping_nodes"`
	PendingNodes  uint64 `json:"pending_nodes"`
	NewAndOverdue uint64 `json:"new_and_overdue_nodes"`
	// UnheardFailures counts the nodes whose last compile failed, and that have sent no report since.
	UnheardFailures uint64 `json:"unreported_failure_nodes"`
	Problems        uint64 `json:"problems"`
	ActiveProblems  uint64 `json:"active_problems"`
	// OldestProblemAt and NewestProblemAt are when active problems began.
	OldestProblemAt *time.Time `json:"oldest_problem_at"`
	NewestProblemAt *time.Time `json:"newest_problem_at"`
}

// greenGroup is the nodes whose last run did not fail, and that have one kind of finding.
type greenGroup struct {
	Kind     string   `json:"kind"`
	Nodes    uint64   `json:"nodes"`
	Examples []string `json:"examples"`
}

func (p *overviewPage) title() string { return "Overview" }

// Verdict is the headline. It says that nothing is wrong only if nothing on any page says otherwise.
func (p *overviewPage) Verdict() string {
	t, now := p.Totals, ""
	if p.Period.Past() {
		now = " now"
	}
	switch {
	case t.UnwellNodes == 1:
		return "1 of " + human.Count(t.Nodes, "node") + " needs attention" + now
	case t.UnwellNodes > 1:
		return human.Number(t.UnwellNodes) + " of " + human.Count(t.Nodes, "node") + " need attention" + now
	case p.Freshness.State == "catching_up":
		return "Catching up with new runs"
	case t.Nodes == 0:
		return "No node is reporting"
	case p.Freshness.State == "archive":
		return "No new runs are sent here"
	case !p.Freshness.Sound():
		return "Runs are not getting through"
	case len(p.Firing) > 0:
		return "Alerts are firing"
	case t.UnheardFailures > 0:
		return "Compiles fail, and no report says so"
	case t.NewAndOverdue > 0:
		return human.Count(t.NewAndOverdue, "new node") + " may have stopped"
	case p.Freshness.SetAside > 0 || p.TurnedAway != "" || p.Undelivered != query.Undelivered{}:
		return "Not every run has been stored"
	case t.ActiveProblems > 0 || t.PendingNodes > 0:
		return "No node is failing" + now
	}
	return "Nothing is wrong" + now
}

func (s *site) overview(v *visit) (*overviewPage, error) {
	asked := v.period()
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, empty, err := s.extent(v)
	if err != nil {
		return nil, err
	}
	p := &overviewPage{Period: v.show(asked, stored), Empty: empty, NATS: s.NATSURL, Server: v.Scheme() + "://" + v.Request().Host}

	var (
		fleet       fleetNow
		problems    result[query.Problem]
		undelivered result[query.Undelivered]
		unheard     result[query.Count]
	)
	r, span, step := s.reads(v), p.Period.Range, p.Period.step()
	fleet.load(r)
	load(r, &problems, query.Problems(p.Period.Covered(), query.ProblemFilter{Past: p.Period.Past()}, query.Page{}))
	if v.isAPI() { // The page has only their number.
		load(r, &p.Flapping, query.Findings(span, query.FindingFilter{Kind: diagnose.KindFlapping, Limit: topFlapping}))
	}
	load(r, &p.Deploys, query.DeployHistory())
	load(r, &p.RunTime, query.RunTime(span, step))
	load(r, &undelivered, query.AllUndelivered())
	load(r, &unheard, query.UnheardFailures(p.Period.Covered()))
	load(r, &p.Fallbacks, query.FallbackRate(span, step))
	load(r, &p.Outcomes, query.Outcomes(span, step))
	load(r, &p.Churn, query.ChurnTime(span, step))
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Freshness, p.Firing = s.freshness(v.Request().Context(), fleet), s.Alerts.Firing()
	p.Undelivered, p.Deletion, p.TurnedAway = undelivered.Rows[0], s.Notices().Deletion, s.TurningAway()
	p.Totals.UnheardFailures = unheard.Rows[0].Count
	p.addHealth(fleet.health)
	p.addTotals(problems.Rows)
	p.Charts = p.charts(v)

	problems.Rows = topOf(problems.Rows)
	p.Problems, err = s.describe(v, p.Period, problems, nil, p.Deploys.Rows)
	p.Deploys.Rows = only(p.Deploys.Rows, func(d query.Deploy) bool { return d.FirstSeen.Before(p.Period.Covered().Until) })
	p.Deploys.Rows = p.Deploys.Rows[:min(latestDeploys, len(p.Deploys.Rows))]
	return p, err
}

// topOf takes the first of the resources that change on every run, and the others last: one module can have dozens.
func topOf(problems []query.Problem) []query.Problem {
	var top, restless []query.Problem
	isRestless := func(one query.Problem) bool { return one.Cause == diagnose.KindChangesEveryRun }
	for _, one := range problems {
		if isRestless(one) && slices.ContainsFunc(top, isRestless) && one.State == "active" {
			restless = append(restless, one)
		} else if one.State != "accepted" {
			top = append(top, one)
		}
	}
	top = append(top, restless...)
	slices.SortStableFunc(top, func(a, b query.Problem) int {
		return slices.Index(query.States, a.State) - slices.Index(query.States, b.State)
	})
	return top[:min(topProblems, len(top))]
}

func (p *overviewPage) addHealth(groups result[query.HealthGroup]) {
	p.Health, p.LookGreen.SQL = countByHealth(groups.Rows), groups.SQL
	p.Totals.UnwellNodes = p.Health["failed"] + p.Health["silent"] + p.Health["degraded"]
	p.Totals.Nodes = p.Totals.UnwellNodes + p.Health["ok"]
	for _, group := range groups.Rows {
		if group.Kind == "" && group.Health != "retired" {
			p.Totals.PendingNodes += group.Pending
			p.Totals.NewAndOverdue += group.NewAndOverdue
		}
		if group.Kind == diagnose.KindFlapping {
			p.Totals.FlappingNodes += group.Nodes
		}
		if group.Kind != "" && group.Health == "degraded" {
			p.LookGreen.Rows = append(p.LookGreen.Rows, greenGroup{group.Kind, group.Nodes, group.Examples})
		}
	}
}

func countByHealth(groups []query.HealthGroup) map[string]uint64 {
	counts, _ := tally(query.Healths, nil)
	for _, group := range groups {
		if group.Kind == "" {
			counts[group.Health] = group.Nodes
		}
	}
	return counts
}

func (p *overviewPage) addTotals(problems []query.Problem) {
	t := &p.Totals
	for _, step := range p.Fallbacks.Rows {
		t.Runs, t.FallbackRuns, t.HarmfulRuns = t.Runs+step.Runs, t.FallbackRuns+step.FallbackRuns, t.HarmfulRuns+step.HarmfulRuns
	}
	t.FallbackRate = share(t.FallbackRuns, t.Runs)
	for _, step := range p.Churn.Rows {
		t.ChurnRuns, t.ChurnSeconds = t.ChurnRuns+step.Runs, t.ChurnSeconds+step.Seconds
	}
	t.Problems = uint64(len(problems))
	var began []time.Time
	for _, one := range problems {
		if one.State == "active" {
			began = append(began, one.BeganAt)
		}
	}
	if t.ActiveProblems = uint64(len(began)); len(began) > 0 {
		t.OldestProblemAt, t.NewestProblemAt = new(slices.MinFunc(began, time.Time.Compare)), new(slices.MaxFunc(began, time.Time.Compare))
	}
}
