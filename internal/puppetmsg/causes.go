package puppetmsg

import "regexp"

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
	{CauseCompile, wrappable(`Evaluation Error|Syntax error|Could not parse for environment|Could not find (?:class|default node|node statement)|Duplicate (?:declaration|definition)|dependency cycle|(?m: on node \S+\s*$)`)},
	{CauseForbidden, wrappable(`Error 403 on SERVER|Forbidden request|unavailable: 403`)},
	{CauseOther, wrappable(`Error (?:400|500) on SERVER`)},
	{CauseCertificate, wrappable(`(?i)certificate|SSL_connect|SSL_read|tlsv1 alert|sslv3 alert`)},
	{CauseDNS, wrappable(`getaddrinfo|Name or service not known|No such host is known|failure in name resolution`)},
	{CauseTimeout, wrappable(`(?i)timed out|execution expired|Net::(?:Read|Open)Timeout|Error 504 on SERVER`)},
	{CauseConnection, wrappable(`(?i)connection (?:refused|reset)|Failed to open TCP|No route to host|unreachable|No more routes|` +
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
