package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/puppetmsg"
)

// This file is about the values of resources such as Ini_setting[db password], which Puppet logs with no name beside them.

// valueProperties hold what a resource's title names.
var valueProperties = setOf("value values data val")

// holdsSecret reports whether the values of a resource's property are secrets.
func holdsSecret(resource, property string) bool {
	if !valueProperties[property] {
		return secrecyOf(property) == named && property != "pass" // A mount has one.
	}
	_, title, _ := strings.Cut(resource, "[")
	var words []string
	for word := range strings.FieldsSeq(title) { // Of a path only the end counts, and a file's name does not.
		if word = word[strings.LastIndexAny(word, `/\`)+1:]; !fileName.MatchString(word) {
			words = append(words, word)
		}
	}
	return secrecyOf(strings.Join(words, " ")) > public || slices.ContainsFunc(words, func(word string) bool { return secrecyOf(word) == named && !isPlainWord(word) })
}

var fileName = regexp.MustCompile(`\.(?:ini|conf|cfg|cnf|properties|ya?ml|json|toml|env)\]?$`)

// changedValues finds the values in the message of a change.
func changedValues(message string) (found []span) {
	for _, at := range puppetmsg.Values(message) {
		if value := (span{at[0], at[1]}); !isHarmless(value.of(message)) {
			found = append(found, value)
		}
	}
	return found
}

// settingChanges is for a text that quotes such a message after its resource, as a problem's title does.
var settingChanges = finder{"]: ,]/value,]/data", func(text string) (found []span) {
	for _, match := range quotedChange().FindAllStringSubmatchIndex(text, -1) {
		if !holdsSecret(text[match[2]:match[3]], "value") {
			continue
		}
		for _, value := range changedValues(text[match[4]:match[5]]) {
			found = append(found, span{match[4] + value.from, match[4] + value.to})
		}
	}
	return found
}}

var quotedChange = lazily(`(\w*(?i:setting|conf|ini|var|value)\w*\[[^\n]*?\])(?:/value|/data)?: ([^\n]+)`)
