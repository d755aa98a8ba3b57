package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// This file says where a value ends, and whether it can be a secret.

var (
	// wordEnds at a space, at the next name of a list, or where Puppet closes a title or a quote around it.
	wordEnds = regexp.MustCompile(`\s|[;&,][\w.-]+=|\\?['"][,}\]]|\](?:/[\w:]+(?:\[|/|:?(?:\s|$)))|(?:\\?['"]|[\])};,])+[.:]?(?:\s|$)|:\s|$`)
	// lineEnds also where Puppet adds something of its own.
	lineEnds = regexp.MustCompile(`\s*(?:\n|$)| \((?:corrective\)|noop\)|file: )| on node \S+\s*$|' returned \d`)
)

// wordAt returns the value that begins there, as a shell would read it. Its quotes are not part of it.
func wordAt(text string, at int) span {
	rest := text[at:]
	if strings.HasPrefix(rest, replacement) {
		return span{at, at + len(replacement)}
	}
	for _, quote := range []string{`\"`, `"`, `'`} {
		inner, quoted := strings.CutPrefix(rest, quote)
		if !quoted {
			continue
		}
		if at += len(quote); strings.HasPrefix(inner, " ") { // It closes what Puppet has quoted.
			return span{at, at}
		}
		if length := closingQuote(inner, quote); length >= 0 {
			return span{at, at + length}
		}
		break
	}
	end := at + wordEnds.FindStringIndex(text[at:])[0]
	for end > at && end < len(text) && text[end-1] == '\\' && text[end] != '\n' { // The shell takes what follows a backslash as it is.
		end += 1 + wordEnds.FindStringIndex(text[end+1:])[0]
	}
	return span{at, end}
}

func closingQuote(text, quote string) int {
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		switch rest := text[i:]; {
		case strings.HasPrefix(rest, `'\''`): // The two ways to have a quote within quotes.
			i += len(`\''`)
		case strings.HasPrefix(rest, `'"'"'`):
			i += len(`"'"'`)
		case strings.HasPrefix(rest, quote):
			return i
		case text[i] == '\\':
			i++
		}
	}
	return -1
}

// lineAt returns the value that begins there in a file of settings, where it may have spaces.
func lineAt(text string, at int) span {
	if word := wordAt(text, at); word.from > at || isPlaceholder(word.of(text)) {
		return word
	}
	return span{at, at + lineEnds.FindStringIndex(text[at:])[0]}
}

var (
	placeholder = regexp.MustCompile(`^(?:(?:\[[a-z ]*|[<(])?(?i:redacted|filtered|hidden|masked)\b|Sensitive\b|PASSWORD\(|\*+$|\$[A-Z_][A-Z0-9_]*$|\$\(|\$\{|%\{|\{\{|%\w+%$|<\w+>$|` + "`)")
	// reference is a place where a secret is kept, a checksum or a pair of ports. A secret in base64 can begin with a slash too.
	reference = regexp.MustCompile(`^(?:@?(?:/(?:etc|var|run|opt|home|root|usr|srv|tmp|dev|proc|mnt)\b|~/|\.\.?/|[A-Z]:\\)|(?:https?|file|puppet)://|(?:file|env|fd|pass):|(?:id|src|source)=|\{(?:md5|sha\d+)\}|\d+:\d+$)`)
	// harmlessWords are the values of switches, and the words with which a sentence goes on.
	harmlessWords = setOf("true false yes no on off none null nil undef absent present enabled disabled required optional auto default stdin " +
		"a an and are at be but by can cannot could for from has if in is it must not of or should the to was when with " +
		"authentication changed denied empty error expected expired failed file flag incorrect invalid mismatch missing ok option permission " +
		"too unable undefined unexpected unknown updated unchanged")
)

// isPlaceholder reports whether a value stands for one that is not there.
func isPlaceholder(value string) bool { return value == "" || placeholder.MatchString(value) }

// isHarmless reports whether a value is no secret, whatever its name says.
func isHarmless(value string) bool {
	isSmallNumber := len(value) <= 3 && !strings.ContainsFunc(value, unicode.IsLetter)
	return isSmallNumber || isPlaceholder(value) || reference.MatchString(value) || harmlessWords[strings.ToLower(strings.TrimRight(value, ".:"))]
}

// isUnlikeAWord reports whether a value would hardly turn up in a text by chance.
func isUnlikeAWord(value string) bool {
	const shortest = 6
	return len(value) >= shortest && strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsAny(value, "0123456789!#$%&*+@^~")
}

var oneWord = regexp.MustCompile(`^[^\s./:,=]{8,}$`)

// looksRandom reports whether a value is like a password even where nothing says that it is one.
func looksRandom(value string) bool {
	has := func(class func(rune) bool) bool { return strings.ContainsFunc(value, class) }
	return oneWord.MatchString(value) && has(unicode.IsLower) && has(unicode.IsUpper) && has(unicode.IsDigit)
}

// isOption reports whether the next option stands where a value could. A few secrets begin with a dash too.
func isOption(word string) bool {
	return strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-") && !looksRandom(word[1:])
}
