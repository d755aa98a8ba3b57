package alert

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/query"
)

const (
	ruleTimeout = 30 * time.Second
	// parallelRules keeps one slow rule from holding up the others.
	parallelRules = 2
	historySize   = 100
	// historyGrace is the least time for which a resolved alert is kept, even beyond historySize or after
	// its rule is removed. Until then a receiver that missed its end would still show it as firing.
	historyGrace = validity
)

var errStoreDown = errors.New("ClickHouse does not answer")

// evaluation holds the results of running every rule once.
type evaluation struct {
	now time.Time
	// stall has a reading of [ingestStalled], or none.
	stall []reading
	// surveys and failures are in the order of the rules.
	surveys  [][]survey
	failures []error
}

func (e *Engine) evaluate(ctx context.Context) {
	read := e.read(ctx)
	if ctx.Err() != nil {
		return
	}
	e.apply(read)
	e.save(ctx)
	for _, r := range e.receivers {
		pace.Wake(r.changes)
	}
}

// read checks the pipeline before the rules, so that if it is healthy the rules see every run.
// It stops once ClickHouse does not answer, so that this alert need not wait for each rule's timeout.
func (e *Engine) read(ctx context.Context) evaluation {
	rules := e.file.Rules
	read := evaluation{now: time.Now().UTC().Truncate(time.Second), surveys: make([][]survey, len(rules)), failures: make([]error, len(rules))}
	err := e.ping(ctx)
	if err == nil {
		read.stall = e.checkPipeline(ctx)
		reads, ctx := errgroup.WithContext(ctx)
		reads.SetLimit(parallelRules)
		for i, r := range rules {
			reads.Go(func() error {
				soon, cancel := context.WithTimeout(ctx, ruleTimeout)
				defer cancel()
				began := time.Now()
				if read.surveys[i], read.failures[i] = e.config.survey(soon, r, query.Now(read.now)); read.failures[i] != nil {
					return e.ping(ctx)
				}
				read.surveys[i][0].took = time.Since(began)
				return nil
			})
		}
		err = reads.Wait()
	}
	if err != nil {
		read.stall, read.failures = storeDown(err), slices.Repeat([]error{errStoreDown}, len(rules))
	}
	return read
}

func (e *Engine) apply(read evaluation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var hold string
	if read.stall != nil {
		hold = "Ingest is stalled, so nothing shows that it is over."
	}
	var failing []reading
	for i, r := range e.file.Rules {
		err := read.failures[i]
		if err == nil {
			e.advance(r, read.surveys[i][0], hold)
			continue
		}
		state := e.stateOf(r)
		if !errors.Is(err, errStoreDown) { // That is one alert, not one for each rule.
			if failing = append(failing, failureOf(r, err)); state.Last.Error == "" {
				e.config.Log.Error("cannot evaluate a rule", "rule", r.Name, "error", err)
			}
		}
		state.Last = Outcome{EvaluatedAt: &read.now, Error: err.Error()}
	}
	e.advance(e.ownRule(ingestStalled), survey{at: read.now, readings: read.stall, zero: true}, "")
	if !slices.Contains(read.failures, errStoreDown) {
		e.advance(e.ownRule(ruleFailing), survey{at: read.now, readings: failing, zero: true}, "")
	}
	e.forget(read.now)
}

func (e *Engine) advance(r *Rule, found survey, hold string) {
	state := e.stateOf(r)
	before := state.Revision
	state.advance(r, found, hold)
	for _, a := range slices.Concat(state.History, state.Active) {
		if a.Revision > before {
			e.config.Log.Info("an alert has changed", "rule", r.Name, "state", a.State, "id", a.ID, "summary", e.config.Redaction.Text(a.Annotations["summary"]))
		}
	}
}

// forget ends the alerts of the rules that are gone, and bounds the history.
func (e *Engine) forget(now time.Time) {
	for name, state := range e.states {
		keep := historySize
		if !slices.ContainsFunc(e.rules(), func(r *Rule) bool { return r.Name == name }) {
			state.end(now, "Its rule was removed.")
			keep = 0
		}
		for len(state.History) > keep && (len(state.History) > maxAlerts || now.Sub(*state.History[0].ResolvedAt) > historyGrace) {
			state.History = state.History[1:]
		}
		if keep == 0 && len(state.History) == 0 {
			delete(e.states, name)
		}
	}
}
