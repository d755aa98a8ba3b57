package diagnose

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// wouldRefresh stands for the property in a refresh that no-op held back, which Puppet tells of only in its log.
const wouldRefresh = "(refresh)"

var resourceEventTypes = map[string]EventType{
	"success": EventResourceChanged,
	"failure": EventResourceFailed,
	"noop":    EventResourceNoop,
	"audit":   EventResourceAudited,
}

func resourceEvents(r *run.Run) []Event {
	events := make([]Event, 0, len(r.ResourceEvents))
	for _, e := range r.ResourceEvents {
		event := Event{
			Type: cmp.Or(resourceEventTypes[e.Status], EventResourceChanged), Time: run.KnownTime(e.Time),
			Subject: e.Resource, Property: e.Property, Old: e.Previous, New: plainChecksum(e.Desired),
			Message: e.Message, Corrective: e.Corrective, Manifest: e.Manifest, ContainmentPath: e.ContainmentPath,
		}
		if event.Type == EventResourceFailed {
			event.Cause = puppetmsg.CauseResource
		}
		events = append(events, event)
	}
	for _, line := range r.Logs {
		if resource := puppetmsg.WouldRefresh(line); resource != "" {
			events = append(events, Event{
				Type: EventResourceNoop, Time: run.KnownTime(line.Time), Subject: resource, Property: wouldRefresh, Message: line.Message, Manifest: line.Manifest,
			})
		}
	}
	completeFromLog(events, r.Logs)
	return events
}

var checksum = regexp.MustCompile(`^\{\w+\}[0-9a-f]+$`)

// plainChecksum is for Puppet 8, which writes that of a file's new content in Base64, and does not say so.
func plainChecksum(value string) string {
	if strings.HasPrefix(value, "e") { // As does all that begins with a brace.
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && checksum.Match(decoded) {
			return string(decoded)
		}
	}
	return value
}

// completeFromLog gives each event its line, and what only the log tells: a file's path, and the classes of a resource that was stored without them.
func completeFromLog(events []Event, log []run.Log) {
	if len(events) == 0 {
		return
	}
	linesOf := map[string][]int{}
	for i, line := range log {
		if resource, _ := puppetmsg.SplitSource(line.Source); resource != "" {
			linesOf[resource] = append(linesOf[resource], i)
		}
	}
	for i := range events {
		e := &events[i]
		for _, at := range linesOf[e.Subject] {
			line := log[at]
			if len(e.ContainmentPath) == 0 {
				e.ContainmentPath = puppetmsg.Containment(line.Source)
			}
			if path := puppetmsg.PathOfFile(line.Message); path != "" && strings.HasPrefix(e.Subject, "File[") && e.Subject != "File["+path+"]" {
				e.Path = path
			}
			if _, property := puppetmsg.SplitSource(line.Source); e.LogLine == 0 && e.Message != "" && strings.HasPrefix(line.Message, e.Message) && (property == "" || property == e.Property) {
				e.LogLine = uint32(at + 1)
			}
		}
	}
}

// pending counts the resources that no-op kept from changing or refreshing. A summary has no events, and knows of no refresh.
func pending(r *run.Run, events []Event) uint32 {
	if counts := r.ResourceCounts; r.Input == run.FromSummary {
		return counts["out_of_sync"] - min(counts["out_of_sync"], counts["changed"]+counts["failed"])
	}
	resources := map[string]bool{}
	for _, event := range OfType(events, EventResourceNoop) {
		resources[event.Subject] = true
	}
	return uint32(len(resources))
}

// Stated returns the event as an input states one. The status is empty unless the input has it as a resource's event.
func (e Event) Stated() run.ResourceEvent {
	stated := run.ResourceEvent{
		Time: run.TimeOrZero(e.Time), Resource: e.Subject, Property: e.Property, Previous: e.Old, Desired: e.New,
		Message: e.Message, Corrective: e.Corrective, Manifest: e.Manifest, ContainmentPath: slices.Clone(e.ContainmentPath),
	}
	for status, eventType := range resourceEventTypes {
		if eventType == e.Type && (e.Type != EventResourceNoop || e.Property != wouldRefresh) {
			stated.Status = status
		}
	}
	return stated
}
