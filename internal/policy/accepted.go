package policy

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// fileVersion is that of the file's format, and the default for its "version" key.
const fileVersion = "1"

// choices has the values of the fields that take no pattern.
var choices = map[string][]string{
	"kind":   diagnose.Kinds,
	"impact": diagnose.Impacts,
	"cause":  slices.Concat(puppetmsg.Causes, diagnose.Kinds),
}

// ReadAccepted reads a file of accepted findings. An error names the line.
func ReadAccepted(path string) ([]Acceptance, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the accepted findings: %w", err)
	}
	var documents []yaml.Node
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var accepted []Acceptance
	for _, document := range documents {
		more, err := readDocument(document.Content[0])
		if err != nil {
			return nil, fmt.Errorf("%s:%w", path, err)
		}
		accepted = append(accepted, more...)
	}
	return accepted, nil
}

func readDocument(node *yaml.Node) (accepted []Acceptance, err error) {
	file, err := keysOf(node, "version", "accepted")
	if err != nil {
		return nil, err
	}
	if version := file["version"]; version != nil && version.Value != fileVersion {
		return nil, mistake(version, "this Runtrail reads version %s of the format, not %q", fileVersion, version.Value)
	}
	list := file["accepted"]
	if list == nil {
		return nil, nil
	} else if list.Kind != yaml.SequenceNode {
		return nil, mistake(list, "accepted must be a list")
	}
	for _, entry := range list.Content {
		acceptance, err := readAcceptance(entry)
		if err != nil {
			return nil, err
		}
		accepted = append(accepted, acceptance)
	}
	return accepted, nil
}

func readAcceptance(node *yaml.Node) (a Acceptance, err error) {
	entry, err := keysOf(node, "match", "reason", "expires")
	if err != nil {
		return a, err
	}
	for _, key := range []string{"match", "reason", "expires"} {
		if entry[key] == nil {
			return a, mistake(node, "the entry has no %s", key)
		}
	}
	if a.Reason = strings.TrimSpace(entry["reason"].Value); a.Reason == "" {
		return a, mistake(entry["reason"], "the reason must be some text")
	}
	expires := strings.TrimSpace(entry["expires"].Value)
	if a.Expires, err = human.ParseTime(expires, time.UTC); err != nil || run.KnownTime(a.Expires) == nil {
		return a, mistake(entry["expires"], "expires must be a date before 2100, such as 2027-06-30, not %q", expires)
	}
	a.Expires = a.Expires.UTC()
	a.Match, err = readMatch(entry["match"])
	return a, err
}

func readMatch(node *yaml.Node) (Match, error) {
	fields, err := keysOf(node, "kind", "certname", "environment", "cause", "impact", "message", "labels")
	if err != nil {
		return nil, err
	}
	if node := fields["labels"]; node != nil {
		labels, err := keysOf(node)
		if err != nil {
			return nil, err
		}
		for name, value := range labels {
			fields[labelPrefix+name] = value
		}
		delete(fields, "labels")
	}
	match := Match{}
	for field, value := range fields {
		match[field] = strings.TrimSpace(value.Value)
		if value.Kind != yaml.ScalarNode {
			return nil, mistake(value, "%s takes one value: write an entry for each", field)
		}
		if known, limited := choices[field]; limited && !slices.Contains(known, match[field]) {
			return nil, mistake(value, "unknown %s %q; there are %s", field, value.Value, strings.Join(known, ", "))
		}
	}
	if len(match) == 0 {
		return nil, mistake(node, "the match is empty, and would accept everything")
	}
	return match, nil
}

// keysOf returns a mapping's values that are not null. It takes any key if none is listed.
func keysOf(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	var decoded map[string]yaml.Node
	if err := node.Decode(&decoded); err != nil {
		return nil, mistake(node, "expected keys and values, each key once")
	}
	values := map[string]*yaml.Node{}
	for key, value := range decoded {
		switch {
		case len(known) > 0 && !slices.Contains(known, key):
			return nil, mistake(&value, "unknown key %q; the keys are %s", key, strings.Join(known, ", "))
		case value.Alias != nil:
			values[key] = value.Alias
		case value.ShortTag() != "!!null":
			values[key] = &value
		case key != "accepted": // Passing over it would make a match wider than was meant.
			return nil, mistake(&value, "%s has no value", key)
		}
	}
	return values, nil
}

func mistake(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%d: %s", at.Line, fmt.Sprintf(format, args...))
}
