package puppetmsg

import (
	"regexp"
	"strings"

	"github.com/runtrail/runtrail/internal/run"
)

// Message is a recognised message and its variable parts.
type Message struct {
	Kind Kind
	// From and To are environments.
	From, To string
	Node     string
	Subject  string
	Detail   string
}

type row struct {
	kind    Kind
	pattern string
}

type matcher struct {
	kind    Kind
	pattern *regexp.Regexp
}

func compile(rows []row) []matcher {
	matchers := make([]matcher, len(rows))
	for i, row := range rows {
		matchers[i] = matcher{row.kind, regexp.MustCompile(`(?s)^(?:` + row.pattern + `)`)}
	}
	return matchers
}

// Match recognises a message by its text alone.
func Match(text string) Message {
	for _, m := range table {
		groups := m.pattern.FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		part := func(name string) string {
			if i := m.pattern.SubexpIndex(name); i >= 0 {
				return strings.TrimSpace(groups[i])
			}
			return ""
		}
		return Message{
			Kind: m.kind, From: part("from"), To: part("to"),
			Node: part("node"), Subject: part("subject"), Detail: part("detail"),
		}
	}
	return Message{}
}

// MatchLog recognises logs[i], provided that Puppet or Facter said it and not
// the site's own code.
func MatchLog(logs []run.Log, i int) Message {
	if source := logs[i].Source; source != "Puppet" && source != "Facter" {
		return Message{}
	}
	if i+1 < len(logs) && confirmsNotify(logs[i+1]) {
		return Message{}
	}
	return Match(logs[i].Message)
}

var notifySource = regexp.MustCompile(`(?s)/Notify\[.*\]/message$`)

// confirmsNotify reports whether a line says that a notify resource has just
// printed its text, which it does under Puppet's own name. A no-op prints none.
func confirmsNotify(line run.Log) bool {
	return notifySource.MatchString(line.Source) && !IsNoop(line.Message)
}

var noopSuffix = regexp.MustCompile(`\(noop\)(?: \(corrective\))?\s*$`)

// IsNoop reports whether a resource's message tells of a change that was not made.
func IsNoop(message string) bool {
	return noopSuffix.MatchString(message)
}
