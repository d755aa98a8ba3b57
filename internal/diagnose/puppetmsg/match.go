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
		matchers[i] = matcher{row.kind, wrappable(`(?s)^(?:` + row.pattern + `)`)}
	}
	return matchers
}

// wrappable compiles a pattern in which a space stands for any white space.
func wrappable(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", `[\s\x{A0}]+`))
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
		return Message{Kind: m.kind, From: part("from"), To: part("to"), Subject: part("subject"), Detail: part("detail")}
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
	m := Match(logs[i].Message)
	if m.Kind == CompileFailed && logs[i].Level != "" && !logs[i].IsError() { // Its wording alone is too loose.
		return Message{}
	}
	return m
}

// EmptyVariableIn returns the variable that Hiera found empty, if the line says so.
func EmptyVariableIn(line run.Log) string {
	if line.Source == "Puppet" && !line.IsError() && (strings.HasPrefix(line.Message, "Undefined") || strings.HasPrefix(line.Message, "Interpolation")) {
		if m := Match(line.Message); m.Kind == EmptyVariable {
			return m.Subject
		}
	}
	return ""
}

// onceOnly is the second line that Puppet's warn_once and deprecation_warning add.
var onceOnly = regexp.MustCompile(`\n +\((?:file|location|line)[: ]`)

// IsLoggedOnce reports whether a process logs the line only the first time.
func IsLoggedOnce(line run.Log) bool {
	return onceOnly.MatchString(line.Message) || EmptyVariableIn(line) != ""
}

// confirmsNotify reports whether a line says that a notify resource has just
// printed its text, which it does under Puppet's own name. A no-op prints none.
func confirmsNotify(line run.Log) bool {
	return strings.HasSuffix(line.Source, "]/message") && strings.Contains(line.Source, "/Notify[") && !noopSuffix.MatchString(line.Message)
}

// nodeNames are the phrases that name the node, in any message.
var nodeNames = []*regexp.Regexp{
	wrappable(`^(?:Caching|Compiled) catalog for ([\w.-]+)`),
	wrappable(`(?m) on node ([\w.-]+)\s*$`),
	wrappable(`Failed (?:to find|when searching for node) ([\w.-]+)(?: via |: )`),
	wrappable(`(?:/puppet/v3|access to )/(?:node|catalog|report|facts)/([\w.-]+)`),
	wrappable(`sign this agent's certificate \(([\w.-]+)\)`),
	wrappable(`^(?:Creating a new (?:\w+ )?SSL (?:key|certificate request)|Downloaded certificate|Certificate|Could not write report) for ([\w.-]+)`),
	wrappable(`The certificate for '/?CN=([\w.-]+)' does not match`),
}

// NodeNamed returns the certname that one of Puppet's messages gives, or "".
func NodeNamed(text string) string {
	for _, pattern := range nodeNames {
		if groups := pattern.FindStringSubmatch(text); groups != nil {
			return groups[1]
		}
	}
	return ""
}
