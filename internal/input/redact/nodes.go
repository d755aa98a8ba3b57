package redact

import (
	"strings"
)

const erased = "[erased]"

// WithoutNodes returns what takes the certnames out of a text. It leaves a longer name that has one of them in it.
func WithoutNodes(certnames []string) func(text string) string {
	return func(text string) string {
		for _, certname := range certnames {
			text = withoutNode(text, certname)
		}
		return text
	}
}

func withoutNode(text, certname string) string {
	var kept strings.Builder
	for {
		before, after, found := strings.Cut(text, certname)
		if kept.WriteString(before); !found {
			return kept.String()
		}
		rest := strings.TrimPrefix(after, ".") // A sentence may end there.
		if before != "" && isOfName(before[len(before)-1]) || rest != "" && isOfName(rest[0]) {
			kept.WriteString(certname)
		} else {
			kept.WriteString(erased)
		}
		text = after
	}
}
