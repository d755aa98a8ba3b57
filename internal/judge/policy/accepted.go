package policy

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/base/yamlfile"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
)

// fileVersion is that of the file's format, and the default for its "version" key.
const fileVersion = "1"

// choices has the values of the fields that take no pattern.
var choices = map[string][]string{
	"kind":   append([]string{diagnose.KindError}, explain.Kinds...),
	"impact": diagnose.Impacts,
	"cause":  explain.ProblemCauses,
}

// ReadAccepted reads a file of accepted findings. An error names the line.
func ReadAccepted(path string) ([]Acceptance, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the accepted findings: %w", err)
	}
	accepted, err := yamlfile.ReadList(path, content, fileVersion, "accepted", readAcceptance)
	if errors.Is(err, yamlfile.ErrNoList) {
		return nil, nil
	}
	return accepted, err
}

func readAcceptance(node *yaml.Node) (a Acceptance, err error) {
	entry, err := yamlfile.Keys(node, "match", "reason", "expires")
	if err != nil {
		return a, err
	}
	for _, key := range []string{"match", "reason", "expires"} {
		if entry[key] == nil {
			return a, yamlfile.Mistake(node, "the entry has no %s", key)
		}
	}
	if a.Reason = strings.TrimSpace(entry["reason"].Value); a.Reason == "" {
		return a, yamlfile.Mistake(entry["reason"], "the reason must be some text")
	}
	expires := strings.TrimSpace(entry["expires"].Value)
	if a.Expires, err = human.ParseTime(expires, time.UTC); err != nil || run.KnownTime(a.Expires) == nil {
		return a, yamlfile.Mistake(entry["expires"], "expires must be a date before 2100, such as 2027-06-30, not %q", expires)
	}
	a.Expires = a.Expires.UTC()
	a.Match, err = readMatch(entry["match"])
	return a, err
}

func readMatch(node *yaml.Node) (Match, error) {
	fields, err := yamlfile.Match(node, "kind", "certname", "environment", "cause", "reason", "impact", "message", "problem")
	if err != nil {
		return nil, err
	}
	match := Match{}
	for field, value := range fields {
		match[field] = strings.TrimSpace(value.Value)
		if value.Kind != yaml.ScalarNode {
			return nil, yamlfile.Mistake(value, "%s takes one value: write an entry for each", field)
		}
		if known, limited := choices[field]; limited && !slices.Contains(known, match[field]) {
			return nil, yamlfile.Mistake(value, "unknown %s %q; there are %s", field, value.Value, strings.Join(known, ", "))
		}
	}
	if reason, named := match["reason"]; named && !slices.Contains(explain.Reasons(), reason) {
		return nil, yamlfile.Mistake(fields["reason"], "unknown reason %q; within match, it is a name such as package_not_found", reason)
	}
	if len(match) == 0 {
		return nil, yamlfile.Mistake(node, "the match is empty, and would accept everything")
	}
	return match, nil
}
