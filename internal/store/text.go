package store

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Quote spells any text as a literal, which stays the same when it passes through a
// form or a terminal on its way to ClickHouse.
func Quote(text string) string {
	var literal strings.Builder
	literal.WriteByte('\'')
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\'' || r == '\\':
			literal.WriteString(`\` + text[:size])
		case r == utf8.RuneError || unicode.IsControl(r):
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&literal, `\x%02x`, b)
			}
		default:
			literal.WriteRune(r)
		}
		text = text[size:]
	}
	return literal.String() + "'"
}

// Time spells one as a literal in UTC, cut to the second.
func Time(t time.Time) string { return Quote(t.UTC().Format(time.DateTime)) }

var globToLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%", "?", "_")

// Like turns a pattern in which * is any text and ? any character into one for LIKE.
// A lone * does not match the empty text, which is how a missing label reads.
func Like(glob string) string {
	if glob != "" && strings.Trim(glob, "*") == "" {
		return "_%"
	}
	return globToLike.Replace(glob)
}

// List spells texts as an array.
func List(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
