package agentlog

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// line is a line of a log, taken apart. What its layout lacks is "".
type line struct {
	time, host, pid, level, source, text string
	tags                                 []string
	manifest                             string
	// prefix is what another program put before a console line.
	prefix string
	// echoed is for console output that was captured in the journal.
	echoed bool
}

const (
	levelPattern = `Debug|Info|Notice|Warning|Error|Alert|Critical|Emergency|debug|info|notice|warning|err|alert|crit|emerg`
	tagPattern   = `(?:puppet|openvox)[- ](?:agent|apply|user)|puppetd?`
	hostPattern  = `[[:alnum:]][\w.-]*`
)

// layouts are tried from the top. Each has the groups that [line] has fields for.
var layouts = []struct {
	// hint is text that the line must have, to spare most lines the pattern.
	hint    string
	pattern *regexp.Regexp
}{
	{":", regexp.MustCompile(`^(?P<level>` + levelPattern + `):(?: (?P<text>.*))?$`)},
	// --logdest FILE. A server's "log" report processor adds the host.
	{"):", regexp.MustCompile(`^(?P<time>` + timePattern + `) (?://(?P<host>` + hostPattern + `)/)?(?P<source>Puppet|Facter|/.*?|[A-Z]\w*[\[(].*?) \((?P<level>` + levelPattern + `)\):(?: (?P<text>.*))?$`)},
	// Facter on its own standard error. Its time would be the only one in the run.
	{"acter", regexp.MustCompile(`^\[?[\d :.-]+\]? (?P<level>WARN|ERROR) +(?:(?P<source>Facter)\S*|puppetlabs\.facter) - (?P<text>.*)`)},
	// The kernel names the process that it kills, which has no time to say so.
	{"Killed process", regexp.MustCompile(`^(?P<time>` + timePattern + `) (?P<host>` + hostPattern + `) kernel: (?:\[[ \d.]+\] )?(?P<text>.*Killed process (?P<pid>\d+) \(puppet.*)`)},
	// Syslog as RFC 5424 has it.
	{">1 ", regexp.MustCompile(`^<\d+>1 (?P<time>\S+) (?P<host>\S+) (?:` + tagPattern + `) (?P<pid>\S+) \S+ (?:-|\[.*?\]) (?P<text>.*)`)},
	// Syslog and the journal, with whatever is left of the header.
	{":", regexp.MustCompile(`^(?:<\d+>)?(?:(?P<time>` + timePattern + `|[^:]{0,12}` + clockPattern + `|\[ *[\d.]+\]|\d{10}\.\d+) +(?:<[\w.]+> )?(?:(?P<host>` + hostPattern + `) )?(?:\w+\.(?P<level>\w+) )?)?` +
		`(?:` + tagPattern + `)(?:\[(?P<pid>\d+)\])?:(?: \[ID \d+ \w+\.\w+\])?(?: (?P<text>.*))?$`)},
}

var levels = map[string]string{"error": "err", "warn": "warning", "critical": "crit", "emergency": "emerg"}

func levelNamed(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(levels[name], name)
}

// parseLine reads a line in any of the layouts that Puppet and syslog write.
func parseLine(text string) (line, bool) {
	if strings.HasPrefix(text, "{") {
		return parseJSONLine(text)
	}
	for _, layout := range layouts {
		if !strings.Contains(text, layout.hint) {
			continue
		}
		groups := layout.pattern.FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		part := func(name string) string {
			if i := layout.pattern.SubexpIndex(name); i >= 0 {
				return groups[i]
			}
			return ""
		}
		l := line{time: part("time"), host: part("host"), pid: part("pid"), level: levelNamed(part("level")), source: part("source"), text: part("text")}
		if part("level") == "" {
			l.unwrapConsole()
		}
		return l, true
	}
	return line{}, false
}

// unwrapConsole is for an agent whose standard output went to the journal.
func (l *line) unwrapConsole() {
	if groups := layouts[0].pattern.FindStringSubmatch(l.text); groups != nil {
		l.level, l.text, l.echoed = levelNamed(groups[1]), groups[2], true
	}
}

var prefixedConsole = regexp.MustCompile(`^(.{1,160}?[\s:|>\]](?:err: )?)(` + levelPattern + `): (.*)`)

// parsePrefixed reads a console line behind any prefix. So much can look like one
// that the caller must have a reason to trust the prefix.
func parsePrefixed(text string) (line, bool) {
	if !strings.Contains(text, ": ") {
		return line{}, false
	}
	groups := prefixedConsole.FindStringSubmatch(text)
	if groups == nil {
		return line{}, false
	}
	l := behindPrefix(groups[1], groups[3])
	l.level = levelNamed(groups[2])
	return l, true
}

func behindPrefix(prefix, text string) line {
	return line{time: anyTime.FindString(prefix), host: hostInPrefix(prefix), prefix: withoutCounters(prefix), text: text}
}

// cutPrefix is for a line without a level, such as the second of a message. It takes off the shortest of the known prefixes.
func cutPrefix(text string, known map[string]bool) (line, bool) {
	const longest = 160
	text += " "
	for at := 1; at < min(len(text), longest); at++ {
		if text[at] == ' ' && text[at-1] != ' ' && known[withoutCounters(text[:at+1])] {
			return behindPrefix(text[:at+1], strings.TrimSpace(text[at+1:])), true
		}
	}
	return line{}, false
}

var (
	// counters are the times and line numbers that differ from one prefix to the next.
	counters = regexp.MustCompile(timePattern + `|` + clockPattern + `|^\d+[:\s-]|\[ *[\d.]+\]|\d+\.\d+s|(?:^|\s)\d+\.\d+\s`)
	// channel says whether a line came from standard output or standard error.
	channel    = regexp.MustCompile(` (?:std)?(?:out|err)(?::| [FP]\b)`)
	prefixHost = regexp.MustCompile(`^(?:` + timePattern + ` +(` + hostPattern + `) \S+|\[?([[:alnum:]][[:alnum:].-]*(?:\.[[:alnum:]-]+|\d))\]?(?::| +\|)?)\s*$`)
)

func withoutCounters(prefix string) string {
	return strings.Join(strings.Fields(channel.ReplaceAllString(counters.ReplaceAllString(prefix, " "), "")), " ") + ":"
}

// hostInPrefix takes a syslog header's host, or a lone word that has a domain or ends in a digit.
func hostInPrefix(prefix string) string {
	groups := prefixHost.FindStringSubmatch(channel.ReplaceAllString(prefix, ""))
	if groups == nil || strings.Trim(groups[2], "0123456789") == "" && groups[1] == "" {
		return ""
	}
	return groups[1] + groups[2]
}

var (
	priorities = map[string]string{"0": "emerg", "1": "alert", "2": "crit", "3": "err", "4": "warning", "5": "notice", "6": "info", "7": "debug"}
	puppetTag  = regexp.MustCompile(`^(?:` + tagPattern + `)$`)
)

// afterRecord is what a JSON list can leave at the end of a record's line.
const afterRecord = ",] "

// parseJSONLine reads Puppet's own JSON logs, and journalctl -o json.
func parseJSONLine(text string) (line, bool) {
	var object struct {
		Level     string      `json:"level"`
		Message   *string     `json:"message"`
		Source    string      `json:"source"`
		Tags      []string    `json:"tags"`
		Time      string      `json:"time"`
		Timestamp string      `json:"@timestamp"`
		Host      string      `json:"host"`
		File      string      `json:"file"`
		Line      json.Number `json:"line"`

		Identifier   string `json:"SYSLOG_IDENTIFIER"`
		Priority     string `json:"PRIORITY"`
		Hostname     string `json:"_HOSTNAME"`
		PID          string `json:"_PID"`
		Microseconds string `json:"__REALTIME_TIMESTAMP"`
	}
	if json.Unmarshal([]byte(strings.TrimRight(text, afterRecord)), &object) != nil || object.Message == nil {
		return line{}, false
	}
	if object.Identifier == "" {
		l := line{
			time: cmp.Or(object.Time, object.Timestamp), host: object.Host, level: object.Level,
			source: object.Source, text: *object.Message, tags: object.Tags, manifest: object.File,
		}
		if l.manifest != "" && object.Line != "" {
			l.manifest += ":" + object.Line.String()
		}
		return l, l.level != ""
	}
	l := line{host: object.Hostname, pid: object.PID, level: priorities[object.Priority], text: *object.Message}
	if microseconds, err := strconv.ParseInt(object.Microseconds, 10, 64); err == nil {
		l.time = time.UnixMicro(microseconds).UTC().Format(time.RFC3339Nano)
	}
	l.unwrapConsole()
	return l, puppetTag.MatchString(object.Identifier)
}

// inlineSource is a source that stands in the text: "SOURCE: " on the console, "(SOURCE) " in syslog.
var inlineSource = regexp.MustCompile(`(?s)^(?:\((Facter|/\S*\[.*?\](?:/\w+)?|(?:Class|Stage|Node)\[.*?\])\)|(Facter|/\S*\[.*?\](?:/\w+)?|(?:Class|Stage|Node)\[.*?\]):)(?:\s(.*)|$)`)

func splitSource(text string) (source, message string) {
	if groups := inlineSource.FindStringSubmatch(text); groups != nil {
		return strings.ReplaceAll(groups[1]+groups[2], "\n", " "), groups[3]
	}
	return "Puppet", text
}
