package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
)

// This file is about the values of resources such as Ini_setting[db password], which Puppet logs with no name beside them.

// valueProperties hold what a resource's title names.
var valueProperties = setOf("value values data val")

// secretValues returns what tells a secret among the values of a resource's property, or nil if none can be one.
// A report has no parameters, so Ini_setting[grafana db] may well set a password.
func secretValues(resource, property string) func(value string) bool {
	switch {
	case holdsSecret(resource, property):
		return func(value string) bool { return !isHarmless(value) }
	case valueProperties[property]:
		return func(value string) bool { return looksRandom(value) && !strings.HasPrefix(value, "-") }
	}
	return nil
}

// holdsSecret reports whether a resource's title, or its property's name, says so.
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
func changedValues(message string, isSecret func(string) bool) (found []span) {
	for _, at := range puppetmsg.Values(message) {
		if value := (span{at[0], at[1]}); isSecret(value.of(message)) {
			found = append(found, value)
		}
	}
	return found
}

// settingChanges is for a text that quotes such a message after its resource, as a problem's title does.
var settingChanges = finder{"]: ,]/value,]/data", func(text string) (found []span) {
	for _, match := range quotedChange().FindAllStringSubmatchIndex(text, -1) {
		for _, value := range changedValues(text[match[4]:match[5]], secretValues(text[match[2]:match[3]], "value")) {
			found = append(found, span{match[4] + value.from, match[4] + value.to})
		}
	}
	return found
}}

var quotedChange = lazily(`(\w*(?i:setting|conf|ini|var|value)\w*\[[^\n]*?\])(?:/value|/data)?: ([^\n]+)`)
