package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/runtrail/runtrail/internal/input/agentlog"
	"github.com/runtrail/runtrail/internal/input/hiera"
	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/input/serverlog"
	"github.com/runtrail/runtrail/internal/run"
)

var errUnknown = errors.New("it is nothing that Runtrail reads: expected a Puppet report, an agent's or a server's log, a summary, facts, or the output of puppet lookup --explain")

// Content is what one file holds. Its parts can be good even if it has problems.
type Content struct {
	// Runs come from reports and summaries.
	Runs      []*run.Run
	LogRuns   []agentlog.Run
	Skips     []agentlog.Skip
	ServerLog []serverlog.Entry
	Facts     []*puppet.Facts
	Lookups   []hiera.Lookup
	Problems  []error
}

// Parse recognises a text by what it holds.
func Parse(text []byte, clock agentlog.Clock) Content {
	var c Content
	documents := puppet.Parse(text)
	for i, document := range documents {
		switch {
		case document.Err != nil && len(documents) > 1:
			c.Problems = append(c.Problems, fmt.Errorf("document %d: %w", i+1, document.Err))
		case document.Err != nil:
			c.Problems = append(c.Problems, document.Err)
		case document.Run != nil:
			c.Runs = append(c.Runs, document.Run)
		default:
			c.Facts = append(c.Facts, document.Facts)
		}
	}
	// A report quotes its log, which must not be read again. A paste can have a summary beside one.
	isReport := func(r *run.Run) bool { return r.Input == run.FromReport }
	if slices.ContainsFunc(c.Runs, isReport) || len(documents) > 0 && bytes.Contains(text, []byte("!ruby/object:")) {
		return c
	}

	var lookupErr error
	log, logErr := agentlog.Parse(text, clock)
	c.LogRuns, c.Skips, c.ServerLog = log.Runs, log.Skips, serverlog.Parse(text)
	c.Lookups, lookupErr = hiera.Parse(text)
	switch {
	case len(c.LogRuns)+len(c.Skips)+len(c.ServerLog) > 0:
		// With --debug, a run explains every lookup that it makes.
		c.Lookups = slices.DeleteFunc(c.Lookups, func(l hiera.Lookup) bool { return len(l.EmptyVariables()) == 0 })
		c.Problems = nil // They are about YAML or JSON that the log quotes.
		if err := agentlog.Damage(text); err != nil {
			c.Problems = []error{err}
		}
	case serverlog.HasOtherLayout(text):
		c.Problems = []error{serverlog.ErrOtherLayout}
	case lookupErr != nil:
		c.Problems = append(c.Problems, lookupErr)
	case len(documents)+len(c.Lookups) > 0:
	case errors.Is(logErr, agentlog.ErrNotLog):
		c.Problems = []error{errUnknown}
	default:
		c.Problems = []error{logErr}
	}
	return c
}
