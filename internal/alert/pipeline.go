package alert

import (
	"context"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/query"
)

// This file has the two rules with which Runtrail watches itself, whatever the file says.

const (
	queueTimeout = 5 * time.Second
	pingTimeout  = 10 * time.Second
)

var (
	pipeline      = &signal{name: "pipeline"}
	ingestStalled = &Rule{Name: "IngestStalled", signal: pipeline, Labels: map[string]string{"severity": "page"}}
	ruleFailing   = &Rule{Name: "RuleFailing", signal: pipeline, Labels: map[string]string{"severity": "page"}}

	ownConditions = map[string]string{
		ingestStalled.Name: "runs do not reach the store",
		ruleFailing.Name:   "a rule's query fails",
		caExpiring.Name:    "the CA's certificate or revocation list is about to expire",
	}
)

// ownRule has it take three evaluations to fire, so that a restart of ClickHouse pages nobody.
func (e *Engine) ownRule(r *Rule) *Rule {
	patient := *r
	patient.For = (2 * e.config.Interval).Truncate(time.Second)
	return &patient
}

func stalled(cause, summary string, err error) []reading {
	of := reading{labels: ingestStalled.labelsFor(nil), value: 1, cause: cause, summary: summary}
	if err != nil {
		of.message = store.WithoutURL(err).Error()
	}
	return []reading{of}
}

func storeDown(err error) []reading {
	return stalled("store_down", "ClickHouse does not answer, so no run is stored and no rule is evaluated.", err)
}

func (e *Engine) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return e.config.DB.Ping(ctx)
}

// checkPipeline returns a reading of [ingestStalled] if the store may lack runs, and else none.
func (e *Engine) checkPipeline(ctx context.Context) []reading {
	soon, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	backlog, err := e.config.Backlog(soon)
	if err != nil {
		return stalled("queue_down", "The queue does not answer, so no run can arrive.", err)
	}
	ctx, cancel = context.WithTimeout(ctx, ruleTimeout)
	defer cancel()
	var unjudged query.Count
	lull, err := query.Overdue(ctx, e.config.DB)
	overdue := lull.For > 0 && !lull.Archive
	if overdue {
		unjudged, err = query.Unjudged().One(ctx, e.config.DB)
	}
	switch {
	case err != nil:
		return stalled("store_down", "The stored runs cannot be read.", err)
	case backlog.Stuck():
		return stalled("backlog", fmt.Sprintf("Runs arrive, but are not stored: %s in the queue, the oldest for %s.",
			human.Count(backlog.Messages, "message"), human.Seconds(backlog.Age.Seconds())), nil)
	case e.config.Notices().JudgeFailing:
		return stalled("findings_behind", "Runs are stored, but working out their findings fails. The server's log says why.", nil)
	case unjudged.Count > 0:
		return stalled("findings_behind", "New runs are stored, and the nodes' health does not take them in yet.", nil)
	case overdue:
		return stalled("no_runs", fmt.Sprintf("No run has arrived for %s, far longer than this fleet is ever quiet. Check the shippers, the report processor or the import.",
			human.Seconds(lull.For.Seconds())), nil)
	}
	return nil
}

func failureOf(r *Rule, err error) reading {
	return reading{
		labels: ruleFailing.labelsFor(map[string]string{"rule": r.Name}), value: 1, message: err.Error(),
		summary: fmt.Sprintf("The rule %s cannot be evaluated, so it neither fires nor resolves.", r.Name),
	}
}
