package redact

import (
	"regexp"
	"strings"
)

// assignments finds the value that follows a name which says that it is a secret: in an option,
// a variable, a header, a query, or a line of INI, YAML, JSON or Puppet's language.
var assignments = finder{nameCues, findAssignments}

// pairs find a value that stands further from its name.
var pairs = []finder{
	// Puppet's error for a value of the wrong type.
	pairing("' expects", `'([\w:.-]+)' expects [^\n]*?, got '([^\n]*?)'(?:$|\s)`),
	// PHP's define, a property in XML, and a variable of a container.
	pairing("define(,putenv(,setProperty(", `\(['"]([\w.-]+)['"], ?['"]([^\n]*?)['"]\)`),
	pairing(`" value,"value",value: `, `(?:name|key)"?[=:] ?"?([\w.-]+)"?,?\s+"?value"?[=:] ?"?([^"\n]*)`),
	pairing(nameCues, `(?m)^[ \t-]*([\w.:-]+)`+blockBegins+`\n[ \t]+(`+lineOfBlock+`(?:\n[ \t]+`+lineOfBlock+`)*)$`),
}

// A value in YAML can be on the lines below its name, where they are no names themselves.
const (
	blockBegins = `:[ \t]*(?:[|>][+-]?)?`
	lineOfBlock = `[^\s:#-](?:[^\n:]|:\S)*`
)

// longestDoubt is the length past which a value gets no benefit of the doubt. To read it again for each name within it would take too long.
const longestDoubt = 256

var (
	// separator follows a name, whose closing quote is the first group.
	separator = regexp.MustCompile(`^` + colours + `(\\?["'])?([ \t]*(?:=>|:=|=)[ \t]*|[ \t]*:[ \t]*|[ \t]+(?:(?:is|to):? |\\\n[ \t]*)?)` + colours)
	// opensLine is what can stand before a name in a file of settings, which an error may quote.
	opensLine = regexp.MustCompile(`(?:^|\n|\d: )[ \t#;:+<>-]*(?:export )?["']?$`)
)

func isOfName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '-' || c == '.'
}

func findAssignments(text string) (found []span) {
	for at := 0; at < len(text); at++ {
		name := span{at, at}
		for name.to < len(text) && isOfName(text[name.to]) {
			name.to++
		}
		if at = name.to; at == len(text) || strings.IndexByte(`=: "'\`+"\t\x1b", text[at]) < 0 {
			continue
		}
		value, isSecret := valueOf(text, name)
		if isSecret && !isHarmless(value.of(text)) || value.to-value.from > longestDoubt {
			found, at = append(found, value), max(at, value.to-1)
		}
	}
	return found
}

// assignment is a name and what stands around it.
type assignment struct {
	text    string
	name    string
	secrecy secrecy
	// valueAt is where the value would begin.
	valueAt                      int
	quoted, opensLine, endsAPath bool
}

func valueOf(text string, name span) (value span, isSecret bool) {
	a := assignment{text: text, name: name.of(text), secrecy: secrecyOf(name.of(text))}
	if a.secrecy == public {
		return value, false
	}
	parts := separator.FindStringSubmatch(text[name.to:])
	if parts == nil {
		return value, false
	}
	const indent = 40
	before := text[max(0, name.from-indent):name.from]
	a.valueAt, a.quoted, a.opensLine = name.to+len(parts[0]), parts[1] != "", opensLine.MatchString(before)
	a.endsAPath = strings.HasSuffix(before, "/") && !strings.HasSuffix(before, " /") || strings.HasSuffix(before, `\`) // " /" begins an option on Windows.
	switch sign := parts[2]; {
	case strings.Contains(sign, "="):
		return a.afterEquals(sign)
	case strings.TrimSpace(sign) == ":":
		return a.afterColon(sign)
	}
	return a.afterSpace()
}

func (a assignment) afterEquals(sign string) (span, bool) {
	switch {
	case strings.HasPrefix(a.text[a.valueAt:], "="), sign == "= ": // A comparison, or an empty variable before a command.
		return span{}, false
	case a.opensLine && sign != "=" && !strings.Contains(sign, ">"):
		return lineAt(a.text, a.valueAt), true
	}
	return wordAt(a.text, a.valueAt), true
}

// afterColon must tell a setting from the "subject: complaint" of an error.
func (a assignment) afterColon(sign string) (span, bool) {
	value := wordAt(a.text, a.valueAt)
	isQuoted, rest := value.from > a.valueAt, a.text[value.to:]
	isCommand := a.name == "passwd" || a.name == "PASS" || strings.HasSuffix(a.name, "passwd") && !strings.ContainsAny(a.name, "_-.")
	switch {
	case a.secrecy < named, a.endsAPath, isHarmless(value.of(a.text)), strings.HasPrefix(value.of(a.text), ":"):
		return value, false
	case isQuoted || isUnlikeAWord(value.of(a.text)) && !a.opensLine:
		return value, true
	case isCommand:
		return value, isUnlikeAWord(value.of(a.text))
	case a.opensLine && sign != ":":
		return lineAt(a.text, a.valueAt), true
	}
	return value, !a.quoted && (sign == ":" || !isPlainWord(a.name) || !strings.HasPrefix(strings.TrimPrefix(rest, ":"), " "))
}

// afterSpace must tell an option or a directive from a sentence.
func (a assignment) afterSpace() (span, bool) {
	value := wordAt(a.text, a.valueAt)
	word, isQuoted := value.of(a.text), value.from > a.valueAt
	isLoose := isPlainWord(a.name) && !strings.HasPrefix(strings.ToLower(a.name), "passw") && !strings.EqualFold(a.name, "passphrase")
	switch {
	case a.secrecy < named, a.quoted, !isQuoted && isOption(word), strings.HasSuffix(a.name, "."), isSwitch(a.name):
		return value, false
	case strings.HasPrefix(a.name, "-"):
		return value, true
	case strings.HasSuffix(a.name, "passwd"): // The command takes a user's name.
		return value, false
	case isLoose: // A parser has tokens too.
		const shortestToken = 16
		return value, len(word) >= shortestToken && isUnlikeAWord(word) && !strings.ContainsAny(word, " /")
	case a.opensLine && !isPlainWord(a.name):
		return value, isQuoted || lineAt(a.text, a.valueAt) == value
	}
	return value, isQuoted || isUnlikeAWord(word) && !strings.Contains(word, "=")
}
