// Package gate holds a pipeline until a commit has reached its nodes, or has broken one.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/server/api"
)

// Outcome is the command's exit code.
type Outcome int

// The outcomes.
const (
	Passed Outcome = iota
	Broke
	CannotAsk
	TimedOut
)

// MarshalText gives its name in the JSON.
func (o Outcome) MarshalText() ([]byte, error) {
	return []byte([]string{"passed", "broke", "cannot_ask", "timed_out"}[o]), nil
}

// Gate is one wait.
type Gate struct {
	Client  *api.Client
	Deploy  api.Announcement
	Filters url.Values
	Min     Quota
	// Timeout is zero for asking once.
	Timeout time.Duration
	// Progress is told each time that the state of things changes.
	Progress func(string)
}

// Result has the last answer, which is zero if there was none.
type Result struct {
	Outcome Outcome `json:"outcome"`
	// Summary says in a sentence how things stand.
	Summary string `json:"summary"`
	Needed  int    `json:"nodes_needed"`
	api.Rollout
}

const (
	shortestPause = 2 * time.Second
	askTimeout    = time.Minute
)

// Wait outlasts a restart of a server that has answered once.
func (g Gate) Wait(ctx context.Context) (result Result) {
	deadline, answered := time.Now().Add(g.Timeout), false
	for {
		began, said := time.Now(), result.Summary
		soon, cancel := context.WithTimeout(ctx, askTimeout)
		rollout, err := g.Client.Rollout(soon, g.Deploy, g.Filters)
		cancel()
		if err == nil {
			result, answered = g.judge(rollout), true
		} else {
			result.Outcome, result.Summary = CannotAsk, fmt.Sprintf("Cannot ask Runtrail: %v", err)
		}
		refusal, isRefusal := errors.AsType[*api.Error](err)
		if result.Outcome <= Broke || !answered || isRefusal && refusal.Status < http.StatusInternalServerError || !time.Now().Before(deadline) {
			return result
		}
		if result.Summary != said {
			g.Progress(result.Summary)
		}
		// So that the waits of a large fleet take a small part of the server's time.
		if !pace.Sleep(ctx, min(max(shortestPause, 5*time.Since(began)), time.Until(deadline))) {
			return result
		}
	}
}
