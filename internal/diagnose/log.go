package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
)

// runLog is a run's log with Puppet's messages recognised.
type runLog struct {
	lines    []run.Log
	messages []message
	events   []Event
	plugins  pluginSync
}

// message is a recognised message and its place in the log. The zero value
// stands for one that the log lacks.
type message struct {
	puppetmsg.Message
	line int // counts from 1
}

func (m message) seen() bool { return m.line > 0 }

var switchedBy = map[puppetmsg.Kind]string{
	puppetmsg.NodeSwitch:  "node",
	puppetmsg.Restart:     "catalog",
	puppetmsg.CacheSwitch: "cache",
}

func readLog(r *run.Run) *runLog {
	log := &runLog{lines: r.Logs}
	for i, line := range r.Logs {
		if change, ok := puppetmsg.MatchPlugin(line); ok {
			log.readPlugin(i+1, change)
		} else if match := puppetmsg.MatchLog(r.Logs, i); match.Kind != puppetmsg.Unrecognised && match.Kind != puppetmsg.ServerError {
			log.readMessage(message{match, i + 1})
		} else if log.isOtherError(i) {
			log.events = append(log.events, log.at(i+1, Event{Type: EventOtherError, Message: line.Message, Cause: puppetmsg.CauseOf(line.Message)}))
		}
	}
	log.addUnreportedErrors(r)
	log.dropHarmlessText()
	return log
}

func (l *runLog) readPlugin(number int, change puppetmsg.PluginChange) {
	line := l.lines[number-1]
	event := Event{Subject: change.Path}
	switch change.Action {
	case puppetmsg.PluginRemoved:
		event.Type = EventPluginRemoved
	case puppetmsg.PluginDirectoryAdded:
		event.Type, event.New = EventPluginAdded, "directory"
	case puppetmsg.PluginFileAdded:
		event.Type, event.New = EventPluginAdded, "file"
	case puppetmsg.PluginOverwritten:
		event.Type = EventPluginOverwritten
	case puppetmsg.PluginFailed:
		event.Type, event.Message, event.Cause = EventPluginError, line.Message, puppetmsg.CauseOf(line.Message)
		l.events = append(l.events, l.at(number, event))
		return
	case puppetmsg.PluginOther:
		return
	}
	l.plugins.apply(change, line.Time)
	l.events = append(l.events, l.at(number, event))
}

func (l *runLog) readMessage(m message) {
	l.messages = append(l.messages, m)
	text := l.lines[m.line-1].Message
	failure := func(eventType EventType) Event {
		detail := cmp.Or(m.Detail, text)
		return Event{Type: eventType, Message: detail, Cause: puppetmsg.CauseOf(detail)}
	}

	var event Event
	switch m.Kind {
	case puppetmsg.NodeSwitch, puppetmsg.Restart, puppetmsg.CacheSwitch:
		event = Event{Type: EventEnvironmentSwitch, Subject: switchedBy[m.Kind], Old: m.From, New: m.To}
	case puppetmsg.SyncFailed:
		event = failure(EventPluginError)
	case puppetmsg.ServerUnavailable, puppetmsg.NoServer, puppetmsg.RouteFailed:
		event = failure(EventConnectionError)
	case puppetmsg.CatalogFailed, puppetmsg.NoCatalog, puppetmsg.CompileFailed, puppetmsg.Aborted, puppetmsg.CertificateFailed:
		event = failure(EventCatalogError)
		event.Subject = puppetmsg.MissingKey(event.Message)
	case puppetmsg.ReportFailed:
		event = failure(EventReportError)
	case puppetmsg.OtherError, puppetmsg.Died:
		event = failure(EventOtherError)
	case puppetmsg.ResourcesFailed:
		event = Event{Type: EventOtherError, Message: text, Cause: puppetmsg.CauseResource}
	case puppetmsg.EmptyVariable:
		event = Event{Type: EventEmptyVariable, Subject: m.Subject}
	case puppetmsg.CacheRefused:
		event = Event{Type: EventCatalogError, Message: text, Cause: puppetmsg.CauseEnvironment}
	case puppetmsg.FactFailed, puppetmsg.FactWroteText:
		event = Event{Type: EventFactError, Subject: m.Subject, Message: m.Detail, Cause: puppetmsg.CauseFact, Reason: reasons.Find(text, reasons.FromFact)}
	default:
		return
	}
	l.events = append(l.events, l.at(m.line, event))
}

// isOtherError leaves out what is logged beside the error of a resource or of the catalog, in the same words.
func (l *runLog) isOtherError(i int) bool {
	line := l.lines[i]
	if !line.IsError() || line.Source != "Puppet" && line.Source != "Facter" || strings.HasPrefix(line.Message, "Wrapped exception") {
		return false
	}
	const reach = 4
	said := strings.TrimSpace(line.Message)
	if i+1 < len(l.lines) && strings.Contains(l.lines[i+1].Source, "/Notify[") {
		return false
	}
	return !slices.ContainsFunc(l.lines[i+1:min(i+1+reach, len(l.lines))], func(next run.Log) bool {
		return next.IsError() && (strings.HasPrefix(next.Source, "/") || next.Message != line.Message && strings.Contains(next.Message, said))
	}) && (i == 0 || !strings.Contains(l.lines[i-1].Message, said))
}

// addUnreportedErrors is for a resource that logged an error and has no event, as when its check timed out. One with an event may only have loglevel => err.
func (l *runLog) addUnreportedErrors(r *run.Run) {
	var known map[string]bool
	for i, line := range l.lines {
		if !line.IsError() || !strings.HasPrefix(line.Source, "/Stage[") {
			continue
		}
		if known == nil {
			known = map[string]bool{}
			for _, event := range r.ResourceEvents {
				known[event.Resource] = true
			}
		}
		if resource, _ := puppetmsg.SplitSource(line.Source); !known[resource] {
			known[resource] = true
			l.events = append(l.events, l.at(i+1, Event{Type: EventOtherError, Subject: resource, Message: line.Message, Manifest: line.Manifest, Cause: puppetmsg.CauseResource}))
		}
	}
}

// scriptDied is how a shell or an interpreter says that it could not run a script, or a part of it.
var scriptDied = regexp.MustCompile(`(?i)(?:command|: \S+:) not found|syntax ?error|Traceback|unbound variable|not set|bad interpreter|Exec format error|` +
	`(?:line |: )\d+: .*(?:Permission denied|No such file)|\(\w+Error\)|is not recognized`)

// dropHarmlessText takes back the error of a fact's script that only wrote to standard error, which Facter reports alike
// whether or not it gave its facts. It counts if the script died, or if the compile then failed as it would without a fact.
func (l *runLog) dropHarmlessText() {
	if failure, failed := l.firstEvent(EventCatalogError); failed && puppetmsg.CouldWantFact(failure.Message) {
		return
	}
	for _, m := range l.messages {
		if m.Kind == puppetmsg.FactWroteText && !scriptDied.MatchString(m.Detail) {
			l.events = slices.DeleteFunc(l.events, func(e Event) bool { return int(e.LogLine) == m.line })
		}
	}
}

// at ties an event to a line of the log, if there is one.
func (l *runLog) at(number int, event Event) Event {
	if number > 0 {
		event.LogLine = uint32(number)
		event.Time = run.KnownTime(l.lines[number-1].Time)
	}
	return event
}

func (l *runLog) textOf(m message) string {
	if !m.seen() {
		return ""
	}
	return l.lines[m.line-1].Message
}

func (l *runLog) first(kind puppetmsg.Kind) message {
	for _, m := range l.messages {
		if m.Kind == kind {
			return m
		}
	}
	return message{}
}

func (l *runLog) last(kind puppetmsg.Kind) (found message) {
	for _, m := range l.messages {
		if m.Kind == kind {
			found = m
		}
	}
	return found
}

// firstEvent returns the first event of the first of the types that the log has.
func (l *runLog) firstEvent(types ...EventType) (Event, bool) {
	for _, eventType := range types {
		for _, event := range l.events {
			if event.Type == eventType {
				return event, true
			}
		}
	}
	return Event{}, false
}
