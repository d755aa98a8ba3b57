package hiera

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// node is a branch of the tree that --render-as json prints.
type node struct {
	Type         string `json:"type"`
	Key          string `json:"key"`
	Name         string `json:"name"`
	Event        string `json:"event"`
	Path         string `json:"path"`
	OriginalPath string `json:"original_path"`
	URI          string `json:"uri"`
	OriginalURI  string `json:"original_uri"`
	Branches     []node `json:"branches"`
}

var (
	jsonStart = regexp.MustCompile(`(?m)^\s*\{\s*"(?:branches|key|type|event)"\s*:`)
	levelName = regexp.MustCompile(`^Hierarchy entry "(.*)"$`)
)

func parseJSON(input []byte) (lookups []Lookup, err error) {
	if !bytes.Contains(input, []byte(`"branches"`)) {
		return nil, nil
	}
	start := jsonStart.FindIndex(input)
	if start == nil {
		return nil, nil
	}
	var top node
	if err := json.NewDecoder(bytes.NewReader(input[start[0]:])).Decode(&top); err != nil {
		return nil, fmt.Errorf("it is lookup output that is cut off or damaged (%w): copy the whole of it again", err)
	}
	for _, search := range append([]node{top}, top.Branches...) {
		if search.Type == "root" {
			lookups = append(lookups, Lookup{Key: search.Key, Locations: search.locations(search.Key, "")})
		}
	}
	return lookups, nil
}

func (n node) locations(key, level string) []Location {
	if groups := levelName.FindStringSubmatch(n.Name); groups != nil {
		level = groups[1]
	}
	locations := []Location{}
	if n.Type == "path" || n.Type == "uri" {
		locations = append(locations, Location{
			Level: level, Template: n.OriginalPath + n.OriginalURI, Path: n.Path + n.URI, Found: n.Event == "found" && answers(n.Key, key),
		})
	}
	for _, branch := range n.Branches {
		locations = append(locations, branch.locations(key, level)...)
	}
	return locations
}

// answers tells the key itself from one that its value interpolates. A dotted key is found by its first part.
func answers(found, key string) bool {
	return found == key || strings.HasPrefix(key, found+".")
}

// statement is a line of the text tree. Mail takes away the indentation and moves
// words to the next line, so neither is relied on.
var statement = regexp.MustCompile(`(?m)^[ \t>|]*(?:\x1b\[[\d;]*m)?(Searching\s+for|Hierarchy\s+entry|Path|URI|Original\s+(?:path|uri):|Found\s+key:|No\s+such\s+key:)[\s>]+"([^"\n]*(?:\n[^"\n]*){0,3}?)"`)

var (
	// quotedTemplate is a whole template whose variables have quoted keys.
	quotedTemplate = regexp.MustCompile(`^"((?:%\{[^}\n]*\}|[^"\n])*)"`)
	lineBreak      = regexp.MustCompile(`\r?\n[ \t>]*`)
)

func parseText(text string) (lookups []Lookup, err error) {
	if !strings.Contains(text, "Searching") {
		return nil, nil
	}
	var (
		level   string
		settled bool
	)
	for _, at := range statement.FindAllStringSubmatchIndex(text, -1) {
		word, quoted := strings.Fields(text[at[2]:at[3]])[0], text[at[4]:at[5]]
		if word == "Searching" {
			lookups, level, settled = append(lookups, Lookup{Key: quoted, Locations: []Location{}}), "", false
		}
		if len(lookups) == 0 {
			continue
		}
		lookup := &lookups[len(lookups)-1]
		last := &Location{}
		if n := len(lookup.Locations); n > 0 {
			last = &lookup.Locations[n-1]
		}
		switch word {
		case "Hierarchy":
			level, settled = lineBreak.ReplaceAllString(quoted, " "), false
		case "Path", "URI":
			lookup.Locations = append(lookup.Locations, Location{Level: level, Path: lineBreak.ReplaceAllString(quoted, "")})
		case "Original":
			if whole := quotedTemplate.FindStringSubmatch(text[at[4]-1:]); whole != nil {
				quoted = whole[1]
			}
			last.Template, settled = lineBreak.ReplaceAllString(quoted, ""), true
		case "Found":
			last.Found, settled = last.Found || answers(quoted, lookup.Key), true
		case "No":
			settled = true
		}
	}
	if len(lookups) > 0 && !settled {
		return nil, errors.New("it is lookup output that is cut off: copy the whole of it again")
	}
	return lookups, nil
}
