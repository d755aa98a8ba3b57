package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/base/pace"
	"github.com/runtrail/runtrail/internal/server/api"
)

const (
	sendTimeout = 10 * time.Second
	firstRetry  = 500 * time.Millisecond
	lastRetry   = 30 * time.Second
)

// notification is what one receiver should be sent about one rule.
type notification struct {
	rule string
	// alerts has all that fire, and those that have resolved since the receiver was last told.
	alerts []Alert
	// changed is whether any of them has fired or resolved since then.
	changed  bool
	revision uint64
	// leftOut counts the groups that are past the threshold and have no alert.
	leftOut int
}

// protocol is the format of a receiver: Alertmanager's API, or a webhook.
type protocol interface {
	name() string
	// request returns where to post what, or a nil body if there is nothing to say.
	request(base *url.URL, n notification, from sender) (to *url.URL, body any)
	// repeatsFor is how long to keep sending an alert that has resolved.
	repeatsFor() time.Duration
}

// receiver is an Alertmanager or a webhook. It has no queue: it is sent whatever has changed since
// its last revision. So retries survive a restart, and a long outage ends in one message for each rule.
type receiver struct {
	protocol
	address *url.URL
	// id stands for the address in the stored state, since that can hold a secret.
	id      string
	changes chan struct{}

	// The engine's lock guards it.
	delivery
}

// delivery is the outcome of a receiver's latest notifications.
type delivery struct {
	ToldAt    *time.Time `json:"told_at"`
	LastError string     `json:"last_error"`
}

// addReceiver passes over an empty address. [Settings.Read] has refused any other that is not a URL.
func (e *Engine) addReceiver(p protocol, address string) {
	if parsed, ok := api.ParseURL(address); ok {
		id := digest(p.name() + parsed.Host + parsed.Path)
		e.receivers = append(e.receivers, &receiver{protocol: p, address: parsed, id: id, changes: make(chan struct{}, 1)})
	}
}

// notify sends to one receiver until ctx ends. Each has its own goroutine, so a slow one holds up no other.
func (e *Engine) notify(ctx context.Context, r *receiver) {
	var retry <-chan time.Time
	for retries := pace.Retries(firstRetry, lastRetry); ; {
		select {
		case <-ctx.Done():
			return
		case <-r.changes:
		case <-retry:
		}
		err := e.tell(ctx, r)
		e.noteResult(r, err)
		if err == nil {
			retry = nil
			retries.Reset()
		} else {
			retry = time.After(retries.NextBackOff())
		}
	}
}

// tell goes on past a failure, since a receiver may refuse one rule's alerts alone.
func (e *Engine) tell(ctx context.Context, r *receiver) (failure error) {
	for _, n := range e.notificationsFor(r) {
		if ctx.Err() != nil {
			break
		}
		if to, body := r.request(r.address, n, sender{strings.TrimRight(e.config.ExternalURL, "/"), e.config.Simulated}); body != nil {
			// Not cut off by a shutdown, after which nobody would know whether it arrived.
			err := post(context.WithoutCancel(ctx), to, body)
			e.sent.Add(ctx, 1, metric.WithAttributes(attribute.String("receiver", r.name()), attribute.Bool("failed", err != nil)))
			if err != nil {
				failure = err
				continue
			}
		}
		if e.markDelivered(r, n); n.changed {
			e.save(ctx)
		}
	}
	return failure
}

func (e *Engine) notificationsFor(r *receiver) (all []notification) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(e.states)) {
		state := e.states[name]
		if _, known := state.Told[r.id]; !known { // A new receiver has no use for old history.
			state.Told[r.id] = state.Revision
			for _, a := range state.Active {
				if a.State == Firing {
					state.Told[r.id] = min(state.Told[r.id], a.Revision-1)
				}
			}
		}
		n, told, listed := notification{rule: name, revision: state.Revision, leftOut: state.Last.LeftOut}, state.Told[r.id], map[string]bool{}
		// From the newest, since to a receiver all alerts with the same labels are one.
		for _, a := range slices.Backward(slices.Concat(state.History, state.Active)) {
			isDue := a.State == Firing || a.State == Resolved && (a.Revision > told || time.Since(*a.ResolvedAt) < r.repeatsFor())
			if !isDue {
				continue
			}
			a, _, _ = a.reworded(e.config.Redaction.Text)
			if id := fingerprint(a.Labels); !listed[id] {
				n.alerts, n.changed, listed[id] = append(n.alerts, a.Alert), n.changed || a.Revision > told, true
			}
		}
		if slices.Reverse(n.alerts); len(n.alerts) > 0 {
			all = append(all, n)
		}
	}
	return all
}

func (e *Engine) markDelivered(r *receiver, n notification) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if state := e.states[n.rule]; state != nil {
		if state.Told[r.id] = n.revision; n.changed {
			r.ToldAt = new(time.Now().UTC().Truncate(time.Second))
		}
	}
}

func (e *Engine) noteResult(r *receiver, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		r.LastError = ""
		return
	}
	if r.LastError == "" {
		e.config.Log.Error("cannot send alerts; trying again", r.name(), r.address.Host, "error", err)
	}
	r.LastError = err.Error()
}

// client follows no redirect, which would turn the POST into a GET that seems to succeed.
var client = &http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post leaves the address out of its errors, because a webhook's is often its secret.
func post(ctx context.Context, to *url.URL, body any) error {
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(content))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Runtrail")
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	switch {
	case response.StatusCode < http.StatusMultipleChoices:
		return nil
	case response.StatusCode == http.StatusBadRequest: // The other refusals say no more than their status, and often repeat the address.
		return fmt.Errorf("it answered %s: %.200s", response.Status, human.OneLine(strings.TrimSpace(string(answer))))
	}
	return fmt.Errorf("it answered %s", response.Status)
}
