package hiera

import (
	"bytes"
	"encoding/json"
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
