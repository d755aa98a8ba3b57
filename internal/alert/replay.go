package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/query"
)

const (
	// instantsAtOnce and rowsAtOnce bound the memory that a replay takes.
	instantsAtOnce = 2880
	rowsAtOnce     = 200_000
	// maxOverlap bounds how many windows a run is counted in, by making the steps longer.
	maxOverlap = 60
	// maxSQLInstants bounds a rule with SQL of its own, which takes a query for each.
	maxSQLInstants = 200
	maxReplayed    = 1000
)

// Replay shows when each rule would have fired in the part of a range that has runs before it.
// A rule that fails has its error in the result.
func (s Sources) Replay(ctx context.Context, rules []*Rule, r query.Range) (api.Replay, error) {
	stored, err := query.StoredExtent().One(ctx, s.DB)
	if err != nil && !errors.Is(err, query.ErrNotFound) {
		return api.Replay{}, err
	}
	if err != nil || !stored.First.Before(r.Until) {
		return api.Replay{}, ErrNoRuns
	}
	if stored.First.After(r.Since) {
		r.Since = stored.First
	}
	replay := api.Replay{Since: r.Since.UTC().Truncate(time.Minute), Until: r.Until.UTC().Truncate(time.Second), Rules: []api.ReplayedRule{}}
	for _, rule := range rules {
		replayed := api.ReplayedRule{Name: rule.Name, Condition: rule.Condition(), Alerts: []api.ReplayedAlert{}}
		if err := s.replay(ctx, rule, query.Range{Since: replay.Since, Until: replay.Until}, &replayed); err != nil {
			replayed.Error = err.Error()
		}
		replay.Rules = append(replay.Rules, replayed)
	}
	return replay, ctx.Err()
}

// ErrNoRuns means that there is nothing to replay.
var ErrNoRuns = errors.New("no run is stored from before the end of that range")

// replayStep is a whole number of minutes.
func (r *Rule) replayStep(over query.Range) time.Duration {
	step := r.Window / maxOverlap
	if r.signal == ownSQL {
		step = over.Until.Sub(over.Since) / maxSQLInstants
	}
	return max(step+time.Minute-1, time.Minute).Truncate(time.Minute)
}

func (s Sources) replay(ctx context.Context, rule *Rule, r query.Range, into *api.ReplayedRule) error {
	if rule.signal == ownSQL && !strings.Contains(rule.SQL, "$until") {
		into.Note = "Its query has no $until, and so cannot look at the past."
		_, err := s.survey(ctx, rule, query.Now(r.Until), nil)
		return err
	}
	step := rule.replayStep(r)
	if into.StepSeconds = step.Seconds(); step > rule.Window && rule.Window > 0 {
		into.Note = "The steps are longer than its window, so some runs are never looked at."
	}

	state, instants, groups := ruleState{Shape: rule.shape()}, instantsAtOnce, 1
	if slices.ContainsFunc(rule.By, func(field string) bool { return field != "environment" && query.IsNodeField(field) }) {
		instants = 10 // Until it is known how many groups there are.
	}
	for first := r.Since; !first.After(r.Until); instants = min(instantsAtOnce, 4*instants, max(1, rowsAtOnce/groups)) {
		if len(state.History) >= maxReplayed {
			into.Note = fmt.Sprintf("The replay stopped at %s, with this many alerts.", first.Format(time.DateTime))
			break
		}
		last := first.Add(min(r.Until.Sub(first), time.Duration(instants-1)*step))
		surveys, err := s.survey(ctx, rule, query.Instants{First: first, Last: last, Step: step}, state.Active)
		if err != nil {
			return err
		}
		for _, found := range surveys {
			state.advance(rule, found, "")
			groups = max(groups, found.rows)
		}
		first = last.Add(step)
	}
	for _, a := range slices.Concat(state.History, state.Active) {
		if a.State != Pending {
			into.Alerts = append(into.Alerts, api.ReplayedAlert{Labels: a.Labels, FiredAt: *a.FiredAt, ResolvedAt: a.ResolvedAt, Peak: a.Peak, PeakSummary: a.PeakSummary})
		}
	}
	slices.SortStableFunc(into.Alerts, func(a, b api.ReplayedAlert) int { return a.FiredAt.Compare(b.FiredAt) })
	return nil
}
