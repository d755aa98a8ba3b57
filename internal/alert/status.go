package alert

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// This file shows the engine's state: to the dashboard, and as metrics.

// Status is the state of all rules.
type Status struct {
	// File is empty for the built-in rules. FileError says why its present content is not in force.
	File            string           `json:"file"`
	FileError       string           `json:"file_error"`
	IntervalSeconds float64          `json:"interval_seconds"`
	Rules           []RuleStatus     `json:"rules"`
	Receivers       []ReceiverStatus `json:"receivers"`
	// Removed has the history of the rules that are no longer in the file, the last to fire first.
	Removed []Alert `json:"removed_rules_history"`
}

// RuleStatus is a rule with its alerts.
type RuleStatus struct {
	Name      string            `json:"name"`
	Signal    string            `json:"signal"`
	Condition string            `json:"condition"`
	Labels    map[string]string `json:"labels"`
	State     State             `json:"state"`
	Outcome
	Alerts []Alert `json:"alerts"`
	// History has the resolved alerts, newest first.
	History []Alert `json:"history"`

	rule        *Rule
	succeededAt int64
}

// Format words a value of the rule.
func (s RuleStatus) Format(value float64) string { return s.rule.format(value) }

// Held says why the rule fires whatever its value, if it does.
func (s RuleStatus) Held() string {
	if i := slices.IndexFunc(s.Alerts, func(a Alert) bool { return a.Note != "" }); i >= 0 {
		return s.Alerts[i].Note
	}
	return ""
}

// ReceiverStatus says how notifications fare. It has no more of the address than the host.
type ReceiverStatus struct {
	Kind string `json:"kind"`
	Host string `json:"host"`
	// NotifiedAt is when it last took a change.
	NotifiedAt *time.Time `json:"notified_at"`
	Error      string     `json:"error"`
}

// Status returns a copy of the state.
func (e *Engine) Status() Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	status := Status{File: e.config.File, FileError: e.fileError, IntervalSeconds: e.config.Interval.Seconds(), Receivers: []ReceiverStatus{}, Removed: []Alert{}}
	for _, r := range e.rules() {
		state := *e.stateOf(r)
		if e.config.Interval == 0 { // What fired when the rules last ran says nothing of now.
			state.Active, state.Last = nil, Outcome{}
		}
		history := alertsOf(state.History[max(0, len(state.History)-historySize):])
		slices.Reverse(history)
		status.Rules = append(status.Rules, RuleStatus{
			Name: r.Name, Signal: r.signal.name, Condition: r.Condition(), Labels: r.labelsFor(nil), State: state.state(),
			Outcome: state.Last, Alerts: alertsOf(state.Active), History: history, rule: r, succeededAt: state.SucceededAt,
		})
	}
	for name, state := range e.states {
		if !e.hasRule(name) {
			status.Removed = append(status.Removed, alertsOf(state.History)...)
		}
	}
	slices.SortFunc(status.Removed, func(a, b Alert) int { return cmp.Or(b.FiredAt.Compare(*a.FiredAt), cmp.Compare(a.ID, b.ID)) })
	for _, r := range e.receivers {
		status.Receivers = append(status.Receivers, ReceiverStatus{r.name(), r.address.Host, r.ToldAt, r.LastError})
	}
	return status
}

// FiringRule is a rule that has alerts which fire.
type FiringRule struct {
	Name   string `json:"name"`
	Alerts uint64 `json:"alerts"`
	// MissesRuns is for the rules that say that runs do not arrive.
	MissesRuns bool `json:"-"`
}

// Firing has those of [Engine.Status], in its order.
func (e *Engine) Firing() []FiringRule {
	e.mu.Lock()
	defer e.mu.Unlock()
	firing := []FiringRule{}
	for _, r := range e.rules() {
		rule := FiringRule{Name: r.Name, MissesRuns: r.signal == runsReceived || r.Name == ingestStalled.Name}
		for _, a := range e.stateOf(r).Active {
			if a.State == Firing && e.config.Interval > 0 {
				rule.Alerts++
			}
		}
		if rule.Alerts > 0 {
			firing = append(firing, rule)
		}
	}
	return firing
}

func alertsOf(all []tracked) []Alert {
	alerts := make([]Alert, len(all))
	for i, a := range all {
		alerts[i] = a.Alert
	}
	return alerts
}

func (e *Engine) observe() error {
	meter := e.config.Meter
	sent, err1 := meter.Int64Counter("runtrail.notifications", metric.WithUnit("{request}"),
		metric.WithDescription("Requests to Alertmanager and the webhook."))
	alerts, err2 := meter.Int64ObservableGauge("runtrail.alerts", metric.WithUnit("{alert}"),
		metric.WithDescription("Alerts that are pending or firing."))
	evaluated, err3 := meter.Int64ObservableGauge("runtrail.rule.last_success.timestamp", metric.WithUnit("s"),
		metric.WithDescription("When the rule was last evaluated without an error, or 0 if never."))
	valid, err4 := meter.Int64ObservableGauge("runtrail.rules.file.valid",
		metric.WithDescription("1 if the rules in force are those in the file, and 0 if it has a mistake."))
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	e.sent = sent
	for _, r := range e.receivers { // So that the first failure is an increase.
		sent.Add(context.Background(), 0, metric.WithAttributes(attribute.String("receiver", r.name()), attribute.Bool("failed", true)))
	}
	_, err := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		status := e.Status()
		if status.FileError == "" {
			o.ObserveInt64(valid, 1)
		} else {
			o.ObserveInt64(valid, 0)
		}
		for _, r := range status.Rules {
			name, counts := attribute.String("rule", r.Name), map[State]int64{Pending: 0, Firing: 0}
			for _, a := range r.Alerts {
				counts[a.State]++
			}
			for state, count := range counts {
				o.ObserveInt64(alerts, count, metric.WithAttributes(name, attribute.String("state", string(state))))
			}
			o.ObserveInt64(evaluated, r.succeededAt, metric.WithAttributes(name))
		}
		return nil
	}, alerts, evaluated, valid)
	return err
}
