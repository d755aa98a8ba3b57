package diagnose

import (
	"cmp"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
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
		} else if match := puppetmsg.MatchLog(r.Logs, i); match.Kind != puppetmsg.Unrecognised {
			log.readMessage(message{match, i + 1})
		}
	}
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
	case puppetmsg.CatalogFailed, puppetmsg.NoCatalog, puppetmsg.CompileFailed, puppetmsg.Aborted:
		event = failure(EventCatalogError)
		event.Subject = puppetmsg.MissingKey(event.Message)
	case puppetmsg.ReportFailed:
		event = failure(EventReportError)
	case puppetmsg.EmptyVariable:
		event = Event{Type: EventEmptyVariable, Subject: m.Subject}
	case puppetmsg.CacheRefused:
		event = Event{Type: EventCatalogError, Message: text, Cause: puppetmsg.CauseEnvironment}
	case puppetmsg.FactFailed:
		event = Event{Type: EventFactError, Subject: m.Subject, Message: m.Detail, Cause: puppetmsg.CauseFact}
	default:
		return
	}
	l.events = append(l.events, l.at(m.line, event))
}

// at ties an event to a line of the log, if there is one.
func (l *runLog) at(number int, event Event) Event {
	if number > 0 {
		event.LogLine = uint32(number)
		event.Time = run.KnownTime(l.lines[number-1].Time)
	}
	return event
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
