package puppetmsg

import (
	"regexp"
	"slices"
	"strings"
)

// Cause is what went wrong, in a word.
type Cause = string

// The causes, as the runs view spells them.
const (
	CauseNone        Cause = "none"
	CauseForbidden   Cause = "forbidden"
	CauseCertificate Cause = "certificate"
	CauseDNS         Cause = "dns"
	CauseConnection  Cause = "connection"
	CauseTimeout     Cause = "timeout"
	CauseENC         Cause = "enc"
	CauseEnvironment Cause = "environment"
	CauseCompile     Cause = "compile"
	CauseHieraKey    Cause = "hiera_key"
	CauseTemplate    Cause = "template"
	CauseFact        Cause = "fact"
	CauseResource    Cause = "resource"
	CauseOther       Cause = "other"
)

// Causes lists every cause.
var Causes = []Cause{
	CauseForbidden, CauseCertificate, CauseDNS, CauseConnection, CauseTimeout, CauseENC, CauseEnvironment,
	CauseCompile, CauseHieraKey, CauseTemplate, CauseFact, CauseResource, CauseOther, CauseNone,
}

// causes is tried from the top. What the server says comes before the network's
// errors, because the server's text can quote its own trouble with a third party.
var causes = []struct {
	cause   Cause
	pattern *regexp.Regexp
}{
	{CauseEnvironment, wrappable(`Could not find (?:a directory )?environment|Environment '[^']*' not found|environment didn't stabilize|strict_environment_mode`)},
	{CauseENC, wrappable(`Failed to find \S+ via |Failed when searching for node|Classification of \S+ failed|Could not find node '`)},
	{CauseHieraKey, wrappable(`Could not find data item|did not find a value for`)},
	{CauseTemplate, wrappable(`Could not find template|Failed to parse (?:inline )?template`)},
	{CauseCompile, wrappable(`Evaluation Error|` + syntaxErrors + `|Could not find (?:class|default node|node statement)|Duplicate (?:declaration|definition)|dependency cycle|(?m: on node \S+\s*$)`)},
	{CauseForbidden, wrappable(`Error 403 on SERVER|Forbidden request|unavailable: 403|403 "?Forbidden`)},
	{CauseOther, wrappable(`Error (?:400|500) on SERVER`)},
	// A connection that is cut during the handshake says nothing against a certificate.
	{CauseConnection, wrappable(`(?i)connection reset|forcibly closed|unexpected eof`)},
	// The word alone, for it can be part of a host's name or of a URL.
	{CauseCertificate, wrappable(`(?i)(?:^| |\()certificates?(?:$| |[,:)]|\.$)|SSL_connect|SSL_read|tlsv1 alert|sslv3 alert`)},
	{CauseDNS, wrappable(`getaddrinfo|Name or service not known|No such host is known|failure in name resolution`)},
	{CauseTimeout, wrappable(`(?i)timed out|execution expired|Net::(?:Read|Open)Timeout|did not properly respond|Error 504 on SERVER`)},
	{CauseConnection, wrappable(`(?i)connection refused|Failed to open TCP|No route to host|unreachable|No more routes|` +
		`interrupted after|end of file reached|Broken pipe|actively refused|Error 50[23] on SERVER|is unavailable|select a functional`)},
}

// CauseOf names the cause that an error's text shows.
func CauseOf(detail string) Cause {
	for _, row := range causes {
		if row.pattern.MatchString(detail) {
			return row.cause
		}
	}
	return CauseOther
}

var (
	ofServer    = wrappable(`Error \d+ on SERVER|Server Error: |resulted in 404|Evaluation Error|` + syntaxErrors + `|(?m: on node \S+\s*$)`)
	aboutServer = regexp.MustCompile(`puppet://|/puppet/v3|No more routes to`)
	place       = wrappable(`(already (?:declared|defined|set on .+?) (?:at )?)?(?:\(file: ([^,()]+), line: (\d+)|\b(?:at|in) (?:file )?(\S+\.(?:pp|epp|erb|yaml)):(\d+))`)
)

// IsOfServer reports whether an error is the server's answer, or a compiler's own words.
func IsOfServer(detail string) bool { return ofServer.MatchString(detail) }

// IsAboutServer reports whether a resource's error comes of a request to the server.
func IsAboutServer(detail string) bool { return aboutServer.MatchString(detail) || IsOfServer(detail) }

// PlaceOf returns the file and line at which an error arose, or "". It passes over the place of something that it collides with.
// Any later one is where the failing class or type was declared.
func PlaceOf(detail string) string {
	for _, groups := range place.FindAllStringSubmatch(detail, -1) {
		if groups[1] == "" {
			return groups[2] + groups[4] + ":" + groups[3] + groups[5]
		}
	}
	return ""
}

const syntaxErrors = `Syntax error|Could not parse for environment`

var syntaxError = wrappable(syntaxErrors)

// CouldWantFact reports whether an error is the code's, and came late enough for it to have read a fact.
func CouldWantFact(detail string) bool {
	return slices.Contains([]Cause{CauseCompile, CauseHieraKey, CauseTemplate}, CauseOf(detail)) && !syntaxError.MatchString(detail)
}

var environmentPath = regexp.MustCompile(`/environments/([\w-]+)/`)

// EnvironmentOfCode returns the one in the path of the file that an error names, or "".
func EnvironmentOfCode(detail string) string {
	if match := environmentPath.FindStringSubmatch(detail); match != nil {
		return strings.ReplaceAll(match[1], "-", "_")
	}
	return ""
}

// missingKeys are the errors for a value that Hiera lacks. Puppet looks up a
// class's parameter by itself, as CLASS::PARAMETER.
var missingKeys = []struct {
	pattern *regexp.Regexp
	key     string
}{
	{wrappable(`(?:Could not find data item|did not find a value for (?:the name|any of the names)) (\[.*?\]|\S+)`), "$1"},
	{wrappable(`Class\[([\w:]+)\]: expects a value for parameter '(\w+)'`), "$1::$2"},
	{wrappable(`Must pass (\w+) to Class\[([\w:]+)\]`), "$2::$1"},
}

var keyPunctuation = strings.NewReplacer("'", "", "[", "", "]", "")

// MissingKey returns the Hiera key for want of which a compile failed, or "".
func MissingKey(detail string) string {
	for _, row := range missingKeys {
		if at := row.pattern.FindStringSubmatchIndex(detail); at != nil {
			key := keyPunctuation.Replace(string(row.pattern.ExpandString(nil, row.key, detail, at)))
			if row.pattern.NumSubexp() > 1 { // Errors capitalise a class's name.
				key = strings.ToLower(key)
			}
			return key
		}
	}
	return ""
}
