package alert

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"
)

// validity is how long Alertmanager keeps an alert that is not sent again. It is long, because
// with Prometheus's four minutes an outage of Runtrail would look like every alert resolving.
const validity = 24 * time.Hour

// sentAlert is an alert in Alertmanager's API v2.
type sentAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL"`
}

// sender is the server that the alerts come from.
type sender struct {
	externalURL string
	simulated   bool
}

// validity is short for a demo, which is gone for good once it stops.
func (s sender) validity() time.Duration {
	if s.simulated {
		return 5 * time.Minute
	}
	return validity
}

func (s sender) toSend(a Alert) sentAlert {
	sent := sentAlert{
		Labels: maps.Clone(a.Labels), Annotations: map[string]string{"link": s.externalURL + a.Link},
		StartsAt: *a.FiredAt, GeneratorURL: s.externalURL + "/alerts#" + a.ID,
	}
	maps.Copy(sent.Annotations, a.Annotations)
	if s.simulated {
		sent.Labels["simulated"] = "true"
	}
	if a.Note != "" {
		sent.Annotations["note"] = a.Note
	}
	if a.ResolvedAt != nil {
		sent.EndsAt = *a.ResolvedAt
	}
	return sent
}

type alertmanager struct{}

func (alertmanager) name() string { return "alertmanager" }

// repeatsFor matches Prometheus. An Alertmanager whose clock is behind ignores
// an end that is still in its future, so the end must be sent again later.
func (alertmanager) repeatsFor() time.Duration { return 15 * time.Minute }

// request sends what fires after every evaluation, since Alertmanager forgets alerts when it restarts.
func (alertmanager) request(base *url.URL, n notification, from sender) (*url.URL, any) {
	const path = "/api/v2/alerts"
	alerts := make([]sentAlert, len(n.alerts))
	for i, a := range n.alerts {
		if alerts[i] = from.toSend(a); a.State == Firing {
			alerts[i].EndsAt = time.Now().UTC().Add(from.validity())
		}
	}
	if strings.HasSuffix(base.Path, path) {
		return base, alerts
	}
	return base.JoinPath(path), alerts
}

type webhook struct{}

func (webhook) name() string { return "webhook" }

func (webhook) repeatsFor() time.Duration { return 0 }

// webhookMessage is what Alertmanager would send if it grouped by alertname.
type webhookMessage struct {
	Version           string            `json:"version"`
	GroupKey          string            `json:"groupKey"`
	TruncatedAlerts   int               `json:"truncatedAlerts"`
	Status            State             `json:"status"`
	Receiver          string            `json:"receiver"`
	GroupLabels       map[string]string `json:"groupLabels"`
	CommonLabels      map[string]string `json:"commonLabels"`
	CommonAnnotations map[string]string `json:"commonAnnotations"`
	ExternalURL       string            `json:"externalURL"`
	Alerts            []webhookAlert    `json:"alerts"`
}

type webhookAlert struct {
	Status State `json:"status"`
	sentAlert
	Fingerprint string `json:"fingerprint"`
}

func (webhook) request(base *url.URL, n notification, from sender) (*url.URL, any) {
	if !n.changed {
		return nil, nil
	}
	message := webhookMessage{
		Version: "4", GroupKey: fmt.Sprintf("{}:{%s=%q}", nameLabel, n.rule), Status: Resolved, Receiver: "runtrail",
		GroupLabels: map[string]string{nameLabel: n.rule}, ExternalURL: from.externalURL, TruncatedAlerts: n.leftOut,
	}
	for _, a := range n.alerts {
		sent := from.toSend(a)
		message.Alerts = append(message.Alerts, webhookAlert{a.State, sent, fingerprint(a.Labels)})
		message.CommonLabels, message.CommonAnnotations = common(message.CommonLabels, sent.Labels), common(message.CommonAnnotations, sent.Annotations)
		if a.State == Firing {
			message.Status = Firing
		}
	}
	return base, message
}

// common returns the entries that both maps have. soFar is nil for the first alert.
func common(soFar, next map[string]string) map[string]string {
	if soFar == nil {
		return maps.Clone(next)
	}
	maps.DeleteFunc(soFar, func(name, value string) bool { return next[name] != value })
	return soFar
}
