package reasons

import (
	"regexp"
	"strings"
	"sync"
)

// maxText is how much of each end of an error is read. Its middle can be megabytes of a command's output.
const maxText = 4 << 10

// pattern is one of a reason's messages.
type pattern struct {
	// pieces are its fixed texts, in lower case. Few errors have them all, so few expressions are ever compiled.
	pieces     []string
	expression func() *regexp.Regexp
}

var gap = regexp.MustCompile(`\{(\w+)(\.\.\.)?\}|\.\.\.`)

func newPattern(message string) pattern {
	return pattern{
		pieces:     gap.Split(strings.ToLower(message), -1),
		expression: sync.OnceValue(func() *regexp.Regexp { return compile(message) }),
	}
}

func compile(message string) *regexp.Regexp {
	expression, done := `(?i)`, 0
	for _, at := range gap.FindAllStringSubmatchIndex(message, -1) {
		expression += regexp.QuoteMeta(message[done:at[0]])
		done = at[1]
		switch isNamed, isWord, isLast := at[2] >= 0, at[4] < 0, done == len(message); {
		case !isNamed:
			expression += `.*?`
		case isWord && isLast:
			expression += `(?P<` + message[at[2]:at[3]] + `>\S+)`
		case isWord:
			expression += `(?P<` + message[at[2]:at[3]] + `>\S+?)`
		case isLast:
			expression += `(?P<` + message[at[2]:at[3]] + `>.+?)(?: \(file: | at /\S+:\d| on node \S+$|$)`
		default:
			expression += `(?P<` + message[at[2]:at[3]] + `>.+?)`
		}
	}
	return regexp.MustCompile(expression + regexp.QuoteMeta(message[done:]))
}

// fits takes a text in lower case.
func (p pattern) fits(text string) bool {
	if whole, isWhole := strings.CutPrefix(p.pieces[0], "="); isWhole {
		return text == whole
	}
	for _, piece := range p.pieces {
		if !strings.Contains(text, piece) {
			return false
		}
	}
	return len(p.pieces) == 1 || p.expression().MatchString(text)
}

// oneLine undoes the wrapping of a pasted text.
func oneLine(text string) string {
	if len(text) > 2*maxText {
		text = strings.ToValidUTF8(text[:maxText]+" "+text[len(text)-maxText:], "")
	}
	return strings.Join(strings.Fields(text), " ")
}
