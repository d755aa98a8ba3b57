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

// This file gives each error its reason, and finds in the log what decides it.

const (
	// maxReasons bounds the work for a run in which thousands of resources fail. The later ones get none.
	maxReasons = 200
	// maxOutput is how many of a command's last lines are looked through.
	maxOutput   = 60
	maxEvidence = 1000
)

// withReasons also adds the error that an excerpt shows only by the resources that were skipped for it.
func (l *runLog) withReasons(events []Event) []Event {
	skips, named := l.skips()
	if named.seen() && len(OfType(events, EventResourceFailed, EventOtherError)) == 0 {
		events = append(events, l.at(named.line, Event{Type: EventOtherError, Message: l.textOf(named), Cause: puppetmsg.CauseResource}))
	}
	var outputs map[string][]string
	for i, given := 0, 0; i < len(events) && given < maxReasons; i++ {
		e := &events[i]
		if e.Cause == "" || e.Reason != "" {
			continue
		}
		if given++; e.isOfResource() && outputs == nil {
			outputs = l.outputs()
		}
		switch {
		case strings.Contains(e.Message, "dependency cycle"):
			e.Evidence = l.cycle()
		case strings.HasPrefix(e.Message, "Prefetch failed for"):
			e.Evidence = l.textOf(l.first(puppetmsg.ResourcesFailed))
		case e.isOfResource():
			e.Evidence, e.Skipped = decidingLine(e.Message, outputs[e.Subject]), skips[e.Subject]
		default:
			e.Evidence, e.Manifest = l.connectionError(*e), puppetmsg.PlaceOf(e.Message)
		}
		e.Evidence = strings.ToValidUTF8(e.Evidence[:min(len(e.Evidence), maxEvidence)], "")
		e.Reason = e.reason()
	}
	return events
}

func (e Event) isOfResource() bool {
	return e.Type == EventResourceFailed || e.Type == EventOtherError && e.Subject != ""
}

// text is all that an error's reason is read from.
func (e Event) text() string { return e.Message + "\n" + e.Evidence }

// reason works it out for an event that was stored without one.
func (e Event) reason() string {
	switch text := e.text(); {
	case e.Reason != "":
		return e.Reason
	case e.Type == EventFactError:
		return reasons.Find(text, reasons.FromFact)
	case e.isOfResource():
		return reasonOfResource(text)
	case puppetmsg.IsOfServer(text):
		return reasons.Find(text, reasons.FromServer)
	case e.Type == EventOtherError: // An excerpt can have a provider's error without its resource.
		if puppetmsg.TellsOutcome(e.Message) || puppetmsg.OutputAt(e.Message) > 0 && strings.HasPrefix(e.Message, "Execution of") {
			return reasonOfResource(text)
		}
		return firstKnown(reasons.Find(text, reasons.FromAgent), reasons.Find(text, reasons.FromResource))
	default:
		return reasons.Find(text, reasons.FromAgent)
	}
}

func reasonOfResource(text string) string {
	own := reasons.Find(text, reasons.FromResource)
	switch {
	case !puppetmsg.IsAboutServer(text) || !reasons.IsBroad(own):
		return own
	case puppetmsg.IsOfServer(text):
		return firstKnown(reasons.Find(text, reasons.FromServer), own)
	}
	return firstKnown(reasons.Find(text, reasons.FromAgent), own)
}

func firstKnown(reason, other string) string {
	if reason == reasons.Unknown {
		return other
	}
	return reason
}

// connectionError returns the real error behind one that says only that no server was found.
func (l *runLog) connectionError(e Event) string {
	switch kind := puppetmsg.Match(e.Message).Kind; {
	case kind == puppetmsg.NoServer:
		return l.first(puppetmsg.ServerUnavailable).Detail
	case strings.Contains(e.Message, "No more routes to"):
		if behind := cmp.Or(l.first(puppetmsg.RouteFailed).Detail, l.first(puppetmsg.ServerUnavailable).Detail); !strings.Contains(e.Message, behind) {
			return behind
		}
	case slices.Contains(networkCauses, e.Cause) || kind == puppetmsg.NoCatalog:
		return l.textOf(l.first(puppetmsg.NoServer))
	}
	return ""
}

var cyclePath = regexp.MustCompile(`(?s)\([A-Z][\w:]*\[.*?\]\s+=>\s.*?\]\)`)

// cycle returns the first. Syslog has it in a record of its own.
func (l *runLog) cycle() string {
	for _, line := range l.lines {
		if strings.Contains(line.Message, "=>") && line.Source == "Puppet" {
			if path := cyclePath.FindString(line.Message); path != "" {
				return strings.Join(strings.Fields(path), " ")
			}
		}
	}
	return ""
}

// skips counts, by failed resource, those that were skipped for it, and returns the first line about a skip.
// Puppet names a failure only for the first resource that it skips. So once it has named two, a skip that names none counts for neither.
func (l *runLog) skips() (counts map[string]uint32, first message) {
	var named, justNamed []string
	for i, line := range l.lines {
		if !strings.Contains(line.Message, "ependenc") {
			continue
		}
		if failed := puppetmsg.FailedDependency(line); failed != "" {
			if justNamed = append(justNamed, failed); len(named) < 2 && !slices.Contains(named, failed) {
				named = append(named, failed)
			}
			first = cmp.Or(first, message{line: i + 1})
		} else if puppetmsg.IsSkipped(line) {
			first = cmp.Or(first, message{line: i + 1})
			if len(named) == 1 {
				justNamed = named
			}
			for _, failed := range justNamed {
				if counts == nil {
					counts = map[string]uint32{}
				}
				counts[failed]++
			}
			justNamed = nil
		}
	}
	return counts, first
}

// outputs has, by resource, what it logged beside Puppet's own words: a command's output, or the further lines of an error in syslog.
func (l *runLog) outputs() map[string][]string {
	outputs := map[string][]string{}
	for _, line := range l.lines {
		if resource, property := puppetmsg.SplitSource(line.Source); resource != "" && isOutput(line, property) {
			outputs[resource] = append(outputs[resource], line.Message)
		}
	}
	return outputs
}

func isOutput(line run.Log, property string) bool {
	return (line.Level == "" && property != "content" || property == "returns" && line.Level != "debug" && !line.IsError()) && !puppetmsg.TellsOutcome(line.Message)
}

var (
	journalHeader = regexp.MustCompile(`^.{0,40}\d\d:\d\d:\d\d\S* \S+ ([^\s:]+): `)
	// ranks go from the words that say why to those that say only that something failed.
	ranks = []*regexp.Regexp{
		regexp.MustCompile(`(?i)emerg|fatal|panic|exception|denied|refused|no such|not found|cannot|can't|could not|couldn't|unable|invalid|unknown|missing|expired|syntax`),
		regexp.MustCompile(`(?i)error|^E: `),
		regexp.MustCompile(`(?i)fail`),
	}
)

// decidingLine picks the line that says why a resource failed, or returns "" if that is the message's own first.
func decidingLine(message string, output []string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	var lines, ofSystemd []string
	for line := range strings.Lines(rest + "\n" + strings.Join(output, "\n")) {
		line = strings.TrimSpace(line)
		switch header := journalHeader.FindStringSubmatch(line); {
		case line == "", strings.HasPrefix(line, "journalctl log for"), strings.HasPrefix(line, "-- "), line == "Wrapped exception:":
		case header == nil:
			lines = append(lines, line)
		case strings.HasPrefix(header[1], "systemd["):
			ofSystemd = append(ofSystemd, line[len(header[0]):])
		default:
			lines = append(lines, line[len(header[0]):])
		}
	}
	if len(lines) == 0 {
		lines = ofSystemd
	}
	if len(lines) == 0 || !reasons.IsBroad(reasons.Find(first, reasons.FromResource)) {
		return ""
	}
	lines = lines[max(0, len(lines)-maxOutput):]
	if at := puppetmsg.OutputAt(first); at > 0 {
		lines = append([]string{first[at:]}, lines...)
	}
	slices.Reverse(lines)
	// Only near the end, since a command goes on past errors that do not matter to it.
	const nearEnd = 6
	if i := slices.IndexFunc(lines[:min(nearEnd, len(lines))], func(line string) bool { return !reasons.IsBroad(reasons.Find(line, reasons.FromResource)) }); i >= 0 {
		return lines[i]
	}
	for _, rank := range ranks {
		if i := slices.IndexFunc(lines, rank.MatchString); i >= 0 {
			return lines[i]
		}
	}
	return lines[0]
}
