// Package alert runs the alert rules, keeps their state, and tells Alertmanager and a webhook.
package alert

import (
	"math"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/query"
)

// Rule is an entry of a rules file. docs/alerts.md describes its keys.
type Rule struct {
	Name   string
	signal *signal
	query.Selection
	SQL         string
	Window, For time.Duration

	// Threshold is one that the value must be above, or with Below, below.
	Threshold            float64
	Below                bool
	MinRuns, MinAffected uint64

	Labels      map[string]string
	annotations map[string]*template.Template
}

type unit int

const (
	plainNumber unit = iota
	share
	seconds
)

// signal is a kind of value that a rule can watch.
type signal struct {
	name    string
	subject query.Subject
	unit    unit
	// fields are those beside the node's that it can match and group by.
	fields []string
	// keys are those that its rules take beside commonKeys.
	keys []string
}

var (
	commonKeys = []string{"name", "signal", "above", "for", "labels", "annotations"}
	runKeys    = []string{"window", "min_runs", "min_affected", "by", "match", "exclude"}

	fallbackRate     = &signal{"fallback_rate", query.Fallbacks, share, []string{"fallback", "impact", "cause", "reason"}, runKeys}
	failureRate      = &signal{"failure_rate", query.Failures, share, []string{"cause", "reason"}, runKeys}
	churnSeconds     = &signal{"churn_seconds", query.ChurnedRuns, seconds, []string{"cause", "reason"}, runKeys}
	nodesWithFinding = &signal{"nodes_with_finding", query.NodesWithFindings, plainNumber, []string{"finding", "impact", "cause", "reason"}, []string{"by", "match", "exclude"}}
	runsReceived     = &signal{"runs_received", query.Arrivals, share, nil, []string{"below", "window", "min_runs", "by", "match", "exclude"}}
	ownSQL           = &signal{name: "sql", keys: []string{"sql", "below", "window"}}

	signals = []*signal{fallbackRate, failureRate, churnSeconds, nodesWithFinding, runsReceived, ownSQL}
)

func (r *Rule) question() query.Signal {
	return query.Signal{Subject: r.signal.subject, Selection: r.Selection, Window: r.Window}
}

// isAboutNodes reports whether its alerts link to a list of nodes, and not of runs.
func (r *Rule) isAboutNodes() bool { return r.signal == nodesWithFinding || r.signal == runsReceived }

func (r *Rule) isCrossedBy(value float64) bool { return r.isWorse(value, r.Threshold) }

func (r *Rule) isWorse(value, than float64) bool {
	if r.Below {
		return value < than
	}
	return value > than
}

// hasEnough reports whether a reading rests on enough runs to begin an alert.
func (r *Rule) hasEnough(of reading) bool {
	return of.runs >= r.MinRuns && of.affected >= r.MinAffected
}

// Condition words the rule: "fallback_rate over 10m above 5% for 5m, by environment".
func (r *Rule) Condition() string {
	if r.signal == pipeline {
		return ownConditions[r.Name]
	}
	text := r.signal.name
	if r.Window > 0 && r.signal != ownSQL {
		text += " over " + shortDuration(r.Window)
	}
	if r.Below {
		text += " below " + r.format(r.Threshold)
	} else {
		text += " above " + r.format(r.Threshold)
	}
	if r.For > 0 {
		text += " for " + shortDuration(r.For)
	}
	parts := []string{text}
	if len(r.By) > 0 {
		parts = append(parts, "by "+human.List(r.By, len(r.By)))
	}
	if len(r.Match) > 0 {
		parts = append(parts, "where "+r.Match.String())
	}
	for _, excluded := range r.Exclude {
		parts = append(parts, "not where "+excluded.String())
	}
	return strings.Join(parts, ", ")
}

func (r *Rule) format(value float64) string {
	switch r.signal.unit {
	case share:
		return human.Percent(value)
	case seconds:
		return human.Seconds(value)
	default:
		return formatNumber(value)
	}
}

// formatNumber keeps four significant digits, and every digit of a whole number.
func formatNumber(value float64) string {
	if math.Abs(value) >= 1000 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// shortDuration spells a duration as a rule does: 10m, not 10m0s.
func shortDuration(d time.Duration) string {
	text := d.String()
	if d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
