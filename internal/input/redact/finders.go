package redact

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// finder knows one way in which a secret is written.
type finder struct {
	// cues is a list with commas. Every text in which it can find something has one of them, in any capitals.
	cues string
	find func(text string) []span
}

// matching finds the first group of a pattern that takes part in a match, or else the whole match.
func matching(cues, pattern string) finder {
	return matchingIf(cues, pattern, func(secret string) bool { return !isPlaceholder(secret) })
}

func matchingIf(cues, pattern string, isSecret func(string) bool) finder {
	compiled := lazily(pattern)
	return finder{cues, func(text string) (found []span) {
		for _, match := range compiled().FindAllStringSubmatchIndex(text, -1) {
			group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
			if group < 2 {
				group = 0
			}
			if secret := (span{match[group], match[group+1]}); isSecret(secret.of(text)) {
				found = append(found, secret)
			}
		}
		return found
	}}
}

// pairing is for a pattern whose first group is a name, and whose second is a secret if that name says so.
func pairing(cues, pattern string) finder {
	compiled := lazily(pattern)
	return finder{cues, func(text string) (found []span) {
		for _, match := range compiled().FindAllStringSubmatchIndex(text, -1) {
			if value := (span{match[4], match[5]}); secrecyOf(text[match[2]:match[3]]) > public && !isHarmless(value.of(text)) {
				found = append(found, value)
			}
		}
		return found
	}}
}

// namesAThing ends the text before a word such as mysql that is no command, but a user, a container or a service.
var namesAThing = regexp.MustCompile(`(?:--name|-user|-group| show| status)$`)

// following finds the word that follows each match of a pattern, which begins with a command.
func following(cues, pattern string) finder {
	compiled := lazily(pattern)
	return finder{cues, func(text string) (found []span) {
		var word span
		for _, match := range compiled().FindAllStringIndex(text, -1) {
			if match[1] < word.to || namesAThing.MatchString(text[max(0, match[0]-8):match[0]]) {
				continue
			}
			if word = wordAt(text, match[1]); !isHarmless(word.of(text)) && !isOption(text[match[1]:word.to]) {
				found = append(found, word)
			}
		}
		return found
	}}
}

// lazily spares a shipper the memory of the many patterns that its node's reports never call for.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	finders = slices.Concat([]finder{assignments, settingChanges, validations}, pairs, shapes, commands)
	cues    = indexCues(finders)
)

func findSecrets(text string) []span { return append(findInLine(text), findInLists(text)...) }

// findInLine runs only the finders whose cues the text has. For most texts that is none.
func findInLine(text string) (found []span) {
	for called := cues.in(text); called != 0; called &= called - 1 {
		found = append(found, finders[bits.TrailingZeros64(called)].find(text)...)
	}
	return found
}

// trigram stands for three characters by the low five bits of each, which capitals do not change.
type trigram uint16

const trigrams = 1 << 15

func (t trigram) then(c byte) trigram { return (t<<5 | trigram(c&31)) % trigrams }

type cue struct {
	text string
	// finder is a bit for its place among them.
	finder uint64
}

// cueIndex finds all cues in one pass, by their first three characters.
type cueIndex struct {
	begins [trigrams]bool
	cues   map[trigram][]cue
}

func indexCues(finders []finder) *cueIndex {
	index := &cueIndex{cues: map[trigram][]cue{}}
	if len(finders) > 64 {
		panic("a cue has no bit for so many finders")
	}
	for i, f := range finders {
		for text := range strings.SplitSeq(f.cues, ",") {
			start := trigram(0).then(text[0]).then(text[1]).then(text[2])
			index.begins[start], index.cues[start] = true, append(index.cues[start], cue{text, 1 << i})
		}
	}
	return index
}

func (x *cueIndex) in(text string) (finders uint64) {
	var last trigram
	for i := range len(text) {
		if last = last.then(text[i]); !x.begins[last] || i < 2 {
			continue
		}
		for _, c := range x.cues[last] {
			if rest := text[i-2:]; len(rest) >= len(c.text) && strings.EqualFold(rest[:len(c.text)], c.text) {
				finders |= c.finder
			}
		}
	}
	return finders
}
