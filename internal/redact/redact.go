// Package redact takes secrets out of runs before they are spooled, queued or stored.
package redact

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const replacement = "[redacted]"

// Rules say what to take out. The zero value drops diffs and nothing else.
type Rules struct {
	KeepDiffs bool
	Patterns  []Pattern
}

// Pattern is a regular expression whose matches are secret.
type Pattern struct{ expression *regexp.Regexp }

// UnmarshalText does not repeat the pattern in its errors, since it may spell out the secret.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.expression, err = regexp.Compile(string(text))
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		return errors.New("it is not a regular expression: " + mistake.Code.String())
	}
	if err == nil && p.expression.MatchString("") {
		return errors.New("it matches the empty text, and so everywhere")
	}
	return err
}

// Apply changes the records in place.
func (r Rules) Apply(records []queue.Record) {
	for _, record := range records {
		switch {
		case record.Run != nil:
			r.applyToRun(record.Run)
		case record.Labels != nil:
			for name, value := range record.Labels.Values {
				record.Labels.Values[name] = r.Text(value)
			}
		case record.Heartbeat != nil:
			r.replace(&record.Heartbeat.DisabledReason)
		case record.Shipper != nil:
			for i := range record.Shipper.Unsent {
				r.replace(&record.Shipper.Unsent[i].Reason)
			}
		}
	}
}

// applyToRun leaves alone what the run is known and grouped by: its node, ids, environment and versions of Puppet.
func (r Rules) applyToRun(one *run.Run) {
	if !r.KeepDiffs {
		one.Logs = withoutDiffs(one.Logs)
	}
	r.replace(&one.ConfigurationVersion)
	for i := range one.Logs {
		line := &one.Logs[i]
		r.replace(&line.Source, &line.Message, &line.Manifest)
		for i := range line.Tags { // A resource's title is one of its tags.
			r.replace(&line.Tags[i])
		}
	}
	for i := range one.ResourceEvents {
		event := &one.ResourceEvents[i]
		r.replace(&event.Resource, &event.Previous, &event.Desired, &event.Message, &event.Manifest)
	}
	for i := range one.Slowest {
		r.replace(&one.Slowest[i].Resource)
	}
}

func (r Rules) replace(texts ...*string) {
	for _, text := range texts {
		*text = r.Text(*text)
	}
}

// Text returns a text without the patterns' matches.
func (r Rules) Text(text string) string {
	for _, pattern := range r.Patterns {
		text = pattern.expression.ReplaceAllLiteralString(text, replacement)
	}
	return text
}
