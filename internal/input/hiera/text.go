package hiera

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// statement is a line of the text tree, behind any prefix. Mail takes away the
// indentation and moves words to the next line, so neither is relied on.
var statement = regexp.MustCompile(`(?m)^(?:[^"\n]*?[\s>|m])??(Searching\s+for|Hierarchy\s+entry|Path|URI|Original\s+(?:path|uri):|Found\s+key:|No\s+such\s+key:)[\s>]+"([^"\n]*(?:\n[^"\n]*){0,3}?)"`)

var (
	// quotedTemplate is a whole template whose variables have quoted keys.
	quotedTemplate = regexp.MustCompile(`^"((?:%\{[^}\n]*\}|[^"\n])*)"`)
	lineBreak      = regexp.MustCompile(`\n[ \t>]*`)
	smartQuotes    = strings.NewReplacer("“", `"`, "”", `"`)
)

// tree collects the lookups of a text.
type tree struct {
	lookups []*Lookup
	// open has the searches that are under way, innermost last: a value can look up another key.
	open  []*Lookup
	level string
	// settled is false where the text must not end.
	settled bool
}

func parseText(text string) (lookups []Lookup, err error) {
	if !strings.Contains(text, "Searching") && !strings.Contains(text, "Original path:") {
		return nil, nil
	}
	text = smartQuotes.Replace(text)
	var t tree
	for _, at := range statement.FindAllStringSubmatchIndex(text, -1) {
		word, quoted := strings.Fields(text[at[2]:at[3]])[0], text[at[4]:at[5]]
		if word == "Original" {
			if whole := quotedTemplate.FindStringSubmatch(text[at[4]-1:]); whole != nil {
				quoted = whole[1]
			}
		}
		t.add(word, quoted)
	}
	if len(t.lookups) > 0 && !t.settled {
		return nil, errors.New("it is lookup output that is cut off: copy the whole of it again")
	}
	for _, lookup := range t.lookups {
		lookups = append(lookups, *lookup)
	}
	return lookups, nil
}

func (t *tree) add(word, quoted string) {
	if word == "Searching" || len(t.open) == 0 { // A paste may begin below its key.
		lookup := &Lookup{Locations: []Location{}}
		t.lookups, t.open = append(t.lookups, lookup), append(t.open, lookup)
	}
	lookup := t.open[len(t.open)-1]
	switch word {
	case "Searching":
		lookup.Key, t.level, t.settled = quoted, "", false
	case "Hierarchy":
		t.level, t.settled = lineBreak.ReplaceAllString(quoted, " "), false
	case "Path", "URI":
		lookup.Locations = append(lookup.Locations, Location{Level: t.level, Path: lineBreak.ReplaceAllString(quoted, "")})
	case "Original":
		lookup.last().Template, t.settled = lineBreak.ReplaceAllString(quoted, ""), true
	case "Found", "No":
		if t.returnTo(quoted) && word == "Found" {
			t.open[len(t.open)-1].last().Found = true
		}
		t.settled = true
	}
}

// returnTo closes the searches inside the one for a key, and reports whether there is one.
func (t *tree) returnTo(key string) bool {
	for i, lookup := range slices.Backward(t.open) {
		if lookup.Key == "" {
			lookup.Key = key
		}
		if answers(key, lookup.Key) {
			t.open = t.open[:i+1]
			return true
		}
	}
	return false
}

// last returns the location that is being read, or one that is thrown away.
func (l *Lookup) last() *Location {
	if len(l.Locations) == 0 {
		return &Location{}
	}
	return &l.Locations[len(l.Locations)-1]
}
