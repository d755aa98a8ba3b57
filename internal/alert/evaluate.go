package alert

import (
	"context"
	"errors"
	"maps"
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
	// historyGrace is the least time for which a resolved alert is kept, even beyond historySize.
	// Until then a receiver that missed its end would still show it as firing.
	historyGrace = validity
	// removedGrace is how long the history of a rule is kept that is no longer in the file.
	removedGrace = 30 * 24 * time.Hour
)

var errStoreDown = errors.New("ClickHouse does not answer")

// evaluation holds the results of running every rule once.
type evaluation struct {
	now time.Time
	// stall has a reading of [ingestStalled], or none.
	stall []reading
	// expiring has the readings of [caExpiring], unless they could not be read.
	expiring      []reading
	expiryFailure error
	// surveys and failures are in the order of the rules.
	surveys  [][]survey
	failures []error
}

func (e *Engine) evaluate(ctx context.Context) {
	read := e.read(ctx)
	if ctx.Err() != nil {
		return
	}
	e.apply(ctx, read)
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
		read.expiring, read.expiryFailure = e.checkCA(ctx, read.now)
		reads, ctx := errgroup.WithContext(ctx)
		reads.SetLimit(parallelRules)
		for i, r := range rules {
			reads.Go(func() error {
				soon, cancel := context.WithTimeout(ctx, ruleTimeout)
				defer cancel()
				began := time.Now()
				if read.surveys[i], read.failures[i] = e.config.survey(soon, r, query.Now(read.now), e.copyOfState(r).Active); read.failures[i] != nil {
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
		read.expiryFailure = errStoreDown
	}
	return read
}

func (e *Engine) copyOfState(r *Rule) *ruleState {
	e.mu.Lock()
	defer e.mu.Unlock()
	state := *e.stateOf(r)
	state.Active, state.History = slices.Clone(state.Active), slices.Clone(state.History)
	return &state
}

// apply works on copies, so that nobody sees an alert before its evidence is stored.
func (e *Engine) apply(ctx context.Context, read evaluation) {
	var (
		hold     string
		failing  []reading
		evidence []*evidenceRow
		next     = map[string]*ruleState{}
	)
	if read.stall != nil {
		hold = "Ingest is stalled, so nothing shows that it is over."
	}
	for i, r := range e.file.Rules {
		err := read.failures[i]
		if err == nil {
			next[r.Name] = e.advance(ctx, r, read.surveys[i][0], hold)
			evidence = append(evidence, r.evidenceOf(next[r.Name].Active, read.now)...)
			continue
		}
		state := e.copyOfState(r)
		if !errors.Is(err, errStoreDown) { // That is one alert, not one for each rule.
			if failing = append(failing, failureOf(r, err)); state.Last.Error == "" {
				e.config.Log.Error("cannot evaluate a rule", "rule", r.Name, "error", err)
			}
		}
		state.Last, next[r.Name] = Outcome{EvaluatedAt: &read.now, Error: err.Error()}, state
	}
	if read.expiryFailure == nil {
		next[caExpiring.Name] = e.advance(ctx, caExpiring, survey{at: read.now, readings: read.expiring, zero: true}, "")
	} else if !errors.Is(read.expiryFailure, errStoreDown) {
		failing = append(failing, failureOf(caExpiring, read.expiryFailure))
	}
	next[ingestStalled.Name] = e.advance(ctx, e.ownRule(ingestStalled), survey{at: read.now, readings: read.stall, zero: true}, "")
	if !slices.Contains(read.failures, errStoreDown) {
		next[ruleFailing.Name] = e.advance(ctx, e.ownRule(ruleFailing), survey{at: read.now, readings: failing, zero: true}, "")
	}
	e.keepEvidence(ctx, evidence)

	e.mu.Lock()
	defer e.mu.Unlock()
	maps.Copy(e.states, next)
	e.forget(read.now)
}

func (e *Engine) advance(ctx context.Context, r *Rule, found survey, hold string) *ruleState {
	state := e.copyOfState(r)
	before, earlier := state.Revision, len(state.History)
	state.advance(r, found, hold)
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := e.config.explain(ctx, r, state.History[earlier:]); err != nil {
		e.config.Log.Warn("cannot tell why an alert has resolved", "rule", r.Name, "error", err)
	}
	for _, a := range slices.Concat(state.History, state.Active) {
		if a.Revision > before {
			e.config.Log.Info("an alert has changed", "rule", r.Name, "state", a.State, "id", a.ID, "summary", e.config.Redaction.Text(a.Annotations["summary"]))
		}
	}
	return state
}

// forget ends the alerts of the rules that are gone, and bounds the history.
func (e *Engine) forget(now time.Time) {
	for name, state := range e.states {
		keep, grace := historySize, historyGrace
		if !e.hasRule(name) {
			state.end(now, "Its rule was removed or renamed.")
			keep, grace = 0, removedGrace
		}
		for len(state.History) > keep && (len(state.History) > maxAlerts || now.Sub(*state.History[0].ResolvedAt) > grace) {
			state.History = state.History[1:]
		}
		if keep == 0 && len(state.History) == 0 {
			delete(e.states, name)
		}
	}
}
