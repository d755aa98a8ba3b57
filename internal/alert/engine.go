package alert

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"
	"golang.org/x/sync/errgroup"

	"github.com/runtrail/runtrail/ingest"
	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/query"
)

const (
	reloadInterval = 2 * time.Second
	shortestLimit  = 30 * time.Second
	// parallelRules lets the others pass a slow one.
	parallelRules = 2
	historySize   = 100
	// historyGrace keeps even more than historySize, and the history of a rule that is
	// gone, for as long as a receiver would believe that the alerts still fire.
	historyGrace = validity
)

// Config is what an [Engine] needs.
type Config struct {
	Settings
	Sources
	// Queue keeps the state, which so outlives a restart and an outage of ClickHouse.
	Queue        *queue.Queue
	Backlog      func(context.Context) (ingest.Backlog, error)
	JudgeFailing func() bool
	Meter        metric.Meter
	Log          *slog.Logger
}

// Engine evaluates the rules, and tells the receivers what comes of it.
type Engine struct {
	config    Config
	receivers []*receiver
	sent      metric.Int64Counter
	// saving keeps an earlier state from being written after a later one.
	saving     sync.Mutex
	saveFailed bool

	mu   sync.Mutex
	file File
	// fileError says why the file is not the one in force.
	fileError string
	states    map[string]*ruleState
}

// NewEngine takes up the state that the last process left.
func NewEngine(ctx context.Context, config Config, file File) (*Engine, error) {
	e := &Engine{config: config, file: file}
	for _, address := range config.Alertmanagers {
		e.addReceiver(alertmanager{}, address)
	}
	e.addReceiver(webhook{}, config.Webhook)
	if err := e.restore(ctx); err != nil {
		return nil, err
	}
	return e, e.observe()
}

// Run works until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	if e.config.Interval == 0 {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, r := range e.receivers {
		running.Go(func() { e.notify(ctx, r) })
	}
	e.evaluate(ctx)
	for evaluations, reloads := time.Tick(e.config.Interval), time.Tick(reloadInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-evaluations:
			e.evaluate(ctx)
		case <-reloads:
			if e.config.File != "" && e.reload() {
				e.evaluate(ctx)
			}
		}
	}
}

// reload reports whether the rules have changed. A file with a mistake changes nothing.
func (e *Engine) reload() bool {
	file, err := ReadFile(e.config.File)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		if e.fileError != err.Error() {
			e.config.Log.Error("keeping the rules as they were", "error", err)
		}
		e.fileError = err.Error()
		return false
	}
	if e.fileError = ""; bytes.Equal(file.Content, e.file.Content) {
		return false
	}
	e.file = file
	e.config.Log.Info("read the rules again", "rules", len(file.Rules))
	return true
}

func (e *Engine) timeout() time.Duration { return max(e.config.Interval, shortestLimit) }

// evaluate looks at the pipeline first: what it finds well is in the store by the time that the rules read it.
func (e *Engine) evaluate(ctx context.Context) {
	now, rules := time.Now().UTC().Truncate(time.Second), e.file.Rules
	stall := e.checkPipeline(ctx)
	surveys, failures := make([][]survey, len(rules)), make([]error, len(rules))
	var reads errgroup.Group
	reads.SetLimit(parallelRules)
	for i, r := range rules {
		reads.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, e.timeout())
			defer cancel()
			surveys[i], failures[i] = e.config.survey(ctx, r, query.Now(now))
			return nil
		})
	}
	if _ = reads.Wait(); ctx.Err() != nil {
		return
	}

	e.mu.Lock()
	var hold string
	if stall != nil {
		hold = "Ingest is stalled, so nothing shows that it is over."
	}
	var failing []reading
	for i, r := range rules {
		if failures[i] == nil {
			e.advance(r, surveys[i][0], hold)
			continue
		}
		failing = append(failing, failureOf(r, failures[i]))
		state := e.stateOf(r)
		if state.outcome.Error == "" {
			e.config.Log.Error("cannot evaluate a rule", "rule", r.Name, "error", failures[i])
		}
		state.outcome = Outcome{EvaluatedAt: &now, Error: failures[i].Error()}
	}
	e.advance(e.ownRule(ingestStalled), survey{at: now, readings: stall, zero: true}, "")
	e.advance(e.ownRule(ruleFailing), survey{at: now, readings: failing, zero: true}, "")
	e.forget(now)
	e.mu.Unlock()

	e.save(ctx)
	for _, r := range e.receivers {
		r.wake()
	}
}

// ownRule has it take three evaluations to fire, so that a restart of ClickHouse pages nobody.
func (e *Engine) ownRule(r *Rule) *Rule {
	patient := *r
	patient.For = (2 * e.config.Interval).Truncate(time.Second)
	return &patient
}

func (e *Engine) rules() []*Rule {
	return append(slices.Clip(e.file.Rules), e.ownRule(ingestStalled), e.ownRule(ruleFailing))
}

func (e *Engine) stateOf(r *Rule) *ruleState {
	if e.states[r.Name] == nil {
		e.states[r.Name] = &ruleState{Shape: r.shape(), Told: map[string]uint64{}}
	}
	return e.states[r.Name]
}

func (e *Engine) advance(r *Rule, found survey, hold string) {
	state := e.stateOf(r)
	before := state.Revision
	state.advance(r, found, hold)
	for _, a := range slices.Concat(state.History, state.Active) {
		if a.Revision > before {
			e.config.Log.Info("an alert has changed", "rule", r.Name, "state", a.State, "id", a.ID, "summary", a.Annotations["summary"])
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
