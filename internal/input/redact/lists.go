package redact

import (
	"regexp"
	"strings"
)

// This file reads a command that is written as a list, as Puppet quotes an exec's array and Python a failed call's.

const quotedItem = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`

var (
	itemOfList = regexp.MustCompile(quotedItem)
	list       = regexp.MustCompile(`\[(?:` + quotedItem + `)(?:, ?(?:` + quotedItem + `))+\]`)
	// withinItem keeps each item one word.
	withinItem = strings.NewReplacer(" ", "~", `"`, "~", "'", "~")
)

func findInLists(text string) (found []span) {
	if !strings.Contains(text, `["`) && !strings.Contains(text, `['`) { // Far quicker than the expression.
		return nil
	}
	for _, at := range list.FindAllStringIndex(text, -1) {
		var (
			command strings.Builder
			// places has, for each byte of the command, where it is in the text.
			places []int
		)
		for _, item := range itemOfList.FindAllStringIndex(text[at[0]:at[1]], -1) {
			inner := span{at[0] + item[0] + 1, at[0] + item[1] - 1}
			command.WriteString(withinItem.Replace(inner.of(text)) + " ")
			for i := inner.from; i <= inner.to; i++ {
				places = append(places, i)
			}
		}
		for _, secret := range findInLine(command.String()) {
			// An item that is a whole command of its own is read where it stands.
			if inText := (span{places[secret.from], places[secret.to-1] + 1}); !isScript(text, inText) {
				found = append(found, inText)
			}
		}
	}
	return found
}

// isScript reports whether a span begins after a space within its item, as in the argument of sh -c.
func isScript(text string, s span) bool {
	return strings.Contains(text[strings.LastIndexAny(text[:s.from], `"'`)+1:s.from], " ")
}
