package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/query"
)

// This file has the two rules with which Runtrail watches itself, whatever the file says.

const (
	queueTimeout = 5 * time.Second
	shortestLull = 5 * time.Minute
)

var (
	pipeline      = &signal{name: "pipeline"}
	ingestStalled = &Rule{Name: "IngestStalled", signal: pipeline, Labels: map[string]string{"severity": "page"}}
	ruleFailing   = &Rule{Name: "RuleFailing", signal: pipeline, Labels: map[string]string{"severity": "page"}}

	ownConditions = map[string]string{
		ingestStalled.Name: "runs do not reach the store",
		ruleFailing.Name:   "a rule's query fails",
	}
)

// checkPipeline returns a reading of [ingestStalled] if the store may lack runs, and else none.
func (e *Engine) checkPipeline(ctx context.Context) []reading {
	stalled := func(cause, format string, args ...any) []reading {
		return []reading{{labels: ingestStalled.labelsFor(nil), value: 1, cause: cause, summary: fmt.Sprintf(format, args...)}}
	}
	soon, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	backlog, err := e.config.Backlog(soon)
	if err != nil {
		return stalled("queue_down", "The queue does not answer (%v), so no run can arrive.", err)
	}
	ctx, cancel = context.WithTimeout(ctx, e.timeout())
	defer cancel()
	lull, err := query.FleetLull().One(ctx, e.config.DB)
	switch quiet := time.Since(lull.LastRunAt); {
	case err != nil && !errors.Is(err, query.ErrNotFound):
		return stalled("store_down", "ClickHouse does not answer (%.200v), so no run is stored.", err)
	case backlog.Stuck():
		return stalled("backlog", "Runs arrive, but are not stored: %s in the queue, the oldest for %s.",
			human.Count(backlog.Messages, "message"), human.Seconds(backlog.Age.Seconds()))
	case e.config.JudgeFailing():
		return stalled("findings_behind", "Runs are stored, but working out their findings fails. The server's log says why.")
	case err == nil && quiet > max(shortestLull, 2*time.Duration(lull.UsualSeconds)*time.Second):
		return stalled("no_runs", "No run has arrived for %s, far longer than this fleet is ever quiet. Check the shippers, the report processor or the import.",
			human.Seconds(quiet.Seconds()))
	}
	return nil
}

func failureOf(r *Rule, err error) reading {
	return reading{
		labels: ruleFailing.labelsFor(map[string]string{"rule": r.Name}), value: 1, message: err.Error(),
		summary: fmt.Sprintf("The rule %s cannot be evaluated, so it neither fires nor resolves.", r.Name),
	}
}
