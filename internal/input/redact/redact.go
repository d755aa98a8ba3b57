// Package redact takes secrets out of runs before they are spooled, queued or stored.
// A text passes it at every hop, so redacting twice must change nothing more.
package redact

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/queue"
	"github.com/runtrail/runtrail/internal/run"
)

const replacement = "[redacted]"

// Rules say what to take out. The zero value takes out diffs, and the secrets that this package knows.
type Rules struct {
	KeepDiffs, KeepSecrets bool
	Patterns               []Pattern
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

// Literal returns the pattern of one text, which must not be empty.
func Literal(text string) Pattern {
	return Pattern{regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(text, "\uFFFD")))}
}

// MarshalText returns the expression.
func (p Pattern) MarshalText() ([]byte, error) { return p.expression.MarshalText() }

// find leaves out what it matches of a mark that an earlier pass has left.
func (p Pattern) find(text string) (found []span) {
	for _, match := range p.expression.FindAllStringIndex(text, -1) {
		if !isWithinMark(text, match[0], match[1], replacement) && !isWithinMark(text, match[0], match[1], droppedDiff) {
			found = append(found, span{match[0], match[1]})
		}
	}
	return found
}

func isWithinMark(text string, from, to int, mark string) bool {
	return to-from <= len(mark) && strings.Contains(text[max(0, to-len(mark)):min(len(text), from+len(mark))], mark)
}

// With returns the rules with more patterns, which come first.
func (r Rules) With(patterns []Pattern) Rules {
	r.Patterns = slices.Concat(patterns, r.Patterns)
	return r
}

// Apply changes the records in place.
func (r Rules) Apply(records []queue.Record) {
	for _, record := range records {
		switch {
		case record.Run != nil:
			r.Run(record.Run)
		case record.Compile != nil:
			record.Compile.Logs = r.Logs(record.Compile.Logs)
		case record.Labels != nil:
			for name, value := range record.Labels.Values {
				record.Labels.Values[name] = r.Named(name, value)
			}
		case record.Heartbeat != nil:
			record.Heartbeat.DisabledReason = r.Text(record.Heartbeat.DisabledReason)
		case record.Shipper != nil:
			for i, file := range record.Shipper.Unsent {
				record.Shipper.Unsent[i].Reason = r.Text(file.Reason)
			}
		}
	}
}

// Logs is [Rules.Run] for lines that belong to no run. It can change them in place.
func (r Rules) Logs(lines []run.Log) []run.Log {
	alone := &run.Run{Logs: lines}
	r.Run(alone)
	return alone.Logs
}

// Named is [Rules.Text] for the value of a fact, or of anything else whose name can say that it is a secret.
func (r Rules) Named(name, value string) string {
	if !r.KeepSecrets && secrecyOf(name) > public && !isHarmless(value) {
		return replacement
	}
	return r.Text(value)
}

// Text returns a text without its diffs and secrets.
func (r Rules) Text(text string) string { return r.text(text, func(string) {}) }

// Error is [Rules.Text] for an error that can quote a report.
func (r Rules) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := r.Text(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// text tells of each secret that it knows by itself.
func (r Rules) text(text string, found func(secret string)) string {
	for _, pattern := range r.Patterns {
		text = replaceSpans(text, pattern.find(text))
	}
	if !r.KeepDiffs {
		text = withoutDiff(text)
	}
	if r.KeepSecrets {
		return text
	}
	secrets := findSecrets(text)
	for _, secret := range secrets {
		found(secret.of(text))
	}
	return replaceSpans(text, secrets)
}

// span is a part of a text.
type span struct{ from, to int }

func (s span) of(text string) string { return text[s.from:s.to] }

// replaceSpans takes them in any order, and leaves one mark for those that overlap.
func replaceSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	var (
		kept strings.Builder
		done int
	)
	for i, s := range spans {
		if i == 0 || s.from > done {
			kept.WriteString(text[done:s.from] + replacement)
		}
		done = max(done, s.to)
	}
	return kept.String() + text[done:]
}
