package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/input/redact"
)

// This file takes erased nodes and scrubbed secrets out of the alerts and their history.

const (
	// removalSubject reaches the server that evaluates the rules. It must do the removal, or its next save would undo it.
	removalSubject = "runtrail.alerts.remove"
	removalTimeout = 5 * time.Minute
)

// Removal names the nodes to erase. Without any, it is a scrub by the server's rules and the patterns.
type Removal struct {
	Certnames []string         `json:"certnames"`
	Patterns  []redact.Pattern `json:"patterns"`
}

func (e *Engine) rewording(r Removal) func(string) string {
	if len(r.Certnames) > 0 {
		return redact.WithoutNodes(r.Certnames)
	}
	return e.config.Redaction.With(r.Patterns).Text
}

func rewordAll(texts map[string]string, reword func(string) string) map[string]string {
	texts = maps.Clone(texts)
	for name, text := range texts {
		texts[name] = reword(text)
	}
	return texts
}

// reworded applies reword to all of an alert's texts. relabelled means that it has become another alert to its receivers.
func (a tracked) reworded(reword func(string) string) (after tracked, changed, relabelled bool) {
	after = a
	after.Labels, after.Annotations = rewordAll(a.Labels, reword), rewordAll(a.Annotations, reword)
	after.PeakSummary, after.Note, after.Group = reword(a.PeakSummary), reword(a.Note), slices.Clone(a.Group)
	for i, value := range a.Group {
		after.Group[i] = reword(value)
	}
	relabelled = !maps.Equal(after.Labels, a.Labels)
	return after, relabelled || !maps.Equal(after.Annotations, a.Annotations) || after.PeakSummary != a.PeakSummary || after.Note != a.Note, relabelled
}

// Quoting returns a pattern for each of the problems' messages that an alert has, whole or cut short.
func (e *Engine) Quoting(messages iter.Seq[string]) (patterns []redact.Pattern) {
	texts := map[string]bool{}
	e.countChanged(func(text string) string {
		texts[text] = true
		return text
	})
	for message := range messages {
		for _, quote := range slices.Compact([]string{message, shortMessage(message)}) {
			for text := range texts {
				if strings.Contains(text, quote) {
					patterns = append(patterns, redact.Literal(quote))
					break
				}
			}
		}
	}
	return patterns
}

// Affected counts the alerts that a removal would change.
func (e *Engine) Affected(r Removal) int { return e.countChanged(e.rewording(r)) }

func (e *Engine) countChanged(reword func(string) string) (alerts int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, state := range e.states {
		for _, a := range slices.Concat(state.Active, state.History) {
			if _, changed, _ := a.reworded(reword); changed {
				alerts++
			}
		}
	}
	return alerts
}

// Remove must come after the removal from the store. It returns once the alerts' saved state is clean too.
func (e *Engine) Remove(ctx context.Context, r Removal) error {
	request, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	answer, err := e.config.Queue.Conn().RequestWithContext(ctx, removalSubject, request)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		if err = e.restore(ctx); err == nil {
			e.reword(r)
			err = e.replaceStored(ctx)
		}
	case err == nil && len(answer.Data) > 0:
		err = errors.New(string(answer.Data))
	case err == nil:
		e.reword(r) // Otherwise this server would show the old state until it next loads it.
	}
	if err != nil {
		return fmt.Errorf("change the alerts' history: %w", err)
	}
	return nil
}

// answerRemoval runs between evaluations, so that none brings back what it read earlier.
func (e *Engine) answerRemoval(ctx context.Context, request *nats.Msg) {
	var (
		r       Removal
		failure []byte
	)
	err := json.Unmarshal(request.Data, &r)
	if err == nil {
		e.resolveRelabelled(e.rewording(r))
		e.evaluate(ctx)
		e.awaitDelivery(ctx)
		e.reword(r)
		err = e.replaceStored(ctx)
	}
	if err != nil {
		failure = []byte(err.Error())
	}
	_ = request.Respond(failure) // Without an answer the request fails.
}

// resolveRelabelled ends the alerts whose labels will change, while they still have those that the receivers know.
func (e *Engine) resolveRelabelled(reword func(string) string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, state := range e.states {
		state.Active = slices.DeleteFunc(state.Active, func(a tracked) bool {
			_, _, relabelled := a.reworded(reword)
			if relabelled && a.State == Firing {
				state.resolve(a, time.Now().UTC().Truncate(time.Second), "What it was about has been erased or scrubbed.")
			}
			return relabelled
		})
	}
}

// awaitDelivery gives up on a receiver that is down.
func (e *Engine) awaitDelivery(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	for _, r := range e.receivers {
		pace.Wake(r.changes)
	}
	for _, r := range e.receivers {
		for slices.ContainsFunc(e.notificationsFor(r), func(n notification) bool { return n.changed }) && pace.Sleep(ctx, firstRetry/5) {
			continue
		}
	}
}

func (e *Engine) reword(r Removal) {
	e.mu.Lock()
	defer e.mu.Unlock()
	reword, erases := e.rewording(r), len(r.Certnames) > 0
	rewordEach := func(alerts []tracked) (kept []tracked) {
		for _, a := range alerts {
			after, changed, relabelled := a.reworded(reword)
			if erases && changed {
				delete(after.Annotations, "message") // These may be from that node's log.
				delete(after.Annotations, "remedy")
			}
			if !erases || !relabelled {
				kept = append(kept, after)
			}
		}
		return kept
	}
	for _, state := range e.states {
		state.Active, state.History = rewordEach(state.Active), rewordEach(state.History)
		state.Last.Summary, state.Last.Error = reword(state.Last.Summary), reword(state.Last.Error)
	}
}
