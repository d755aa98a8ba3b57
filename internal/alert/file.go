package alert

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/base/yamlfile"
)

// fileVersion is that of the rules file's format, and the default for its "version" key.
const fileVersion = "1"

// BuiltIn is the file of rules that hold unless a site has its own.
//
//go:embed builtin.yaml
var BuiltIn []byte

var allKeys = []string{
	"name", "signal", "sql", "window", "above", "below", "min_runs", "min_affected", "for", "by", "match", "exclude", "labels", "annotations",
}

// File is a file of rules.
type File struct {
	Content []byte
	Rules   []*Rule
}

// ReadFile reads the rules at path, or the built-in ones if that is empty.
func ReadFile(path string) (file File, err error) {
	if path == "" {
		return Parse("the built-in rules", BuiltIn)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return file, fmt.Errorf("read the rules: %w", err)
	}
	return Parse(path, content)
}

// Parse reads a file's content. An error has the name, and the line of the first mistake.
func Parse(name string, content []byte) (File, error) {
	taken := []string{ingestStalled.Name, ruleFailing.Name, caExpiring.Name}
	rules, err := yamlfile.ReadList(name, content, fileVersion, "rules", func(node *yaml.Node) (*Rule, error) {
		rule, err := readRule(node)
		if err != nil {
			return nil, err
		} else if slices.Contains(taken, rule.Name) {
			return nil, yamlfile.Mistake(node, "there is a rule named %s already: give this one another name", rule.Name)
		}
		taken = append(taken, rule.Name)
		return rule, nil
	})
	if errors.Is(err, yamlfile.ErrNoList) {
		err = fmt.Errorf(`%w; to have no rules, write "rules: []"`, err)
	}
	return File{content, rules}, err
}

func readRule(node *yaml.Node) (*Rule, error) {
	keys, err := yamlfile.Keys(node, allKeys...)
	if err != nil {
		return nil, err
	}
	rule := &Rule{}
	if rule.signal, err = signalOf(node, keys); err != nil {
		return nil, err
	}
	if slices.Contains(rule.signal.keys, "window") {
		rule.Window = defaultWindow
	}
	for _, key := range yamlfile.InOrder(keys) {
		if !slices.Contains(commonKeys, key) && !slices.Contains(rule.signal.keys, key) {
			return nil, yamlfile.Mistake(keys[key], "%s does not go with the signal %s, which takes %s",
				key, rule.signal.name, strings.Join(slices.Concat(commonKeys, rule.signal.keys), ", "))
		}
		if err := rule.set(key, keys[key]); err != nil {
			return nil, err
		}
	}
	return rule, rule.checkWhole(node, keys)
}

func signalOf(rule *yaml.Node, keys map[string]*yaml.Node) (*signal, error) {
	stated := keys["signal"]
	var names []string
	for _, s := range signals {
		if stated != nil && stated.Value == s.name {
			return s, nil
		}
		names = append(names, s.name)
	}
	switch {
	case stated != nil:
		return nil, yamlfile.Mistake(stated, "unknown signal %q; there are %s", stated.Value, strings.Join(names, ", "))
	case keys["sql"] != nil:
		return ownSQL, nil
	}
	return nil, yamlfile.Mistake(rule, "the rule has no signal; there are %s", strings.Join(names, ", "))
}

// checkWhole finds the mistakes that no one key has.
func (r *Rule) checkWhole(node *yaml.Node, keys map[string]*yaml.Node) error {
	switch {
	case r.Name == "":
		return yamlfile.Mistake(node, "the rule has no name")
	case r.signal == ownSQL && r.SQL == "":
		return yamlfile.Mistake(node, "the rule has no sql")
	case keys["above"] == nil && keys["below"] == nil:
		return yamlfile.Mistake(node, "the rule has no threshold: give it above, or for runs_received and sql, below")
	case keys["above"] != nil && keys["below"] != nil:
		return yamlfile.Mistake(keys["below"], "give either above or below")
	}
	given := []string{nameLabel}
	for _, field := range r.By {
		name := labelName(field)
		if _, fixed := r.Labels[name]; fixed || slices.Contains(given, name) {
			return yamlfile.Mistake(keys["by"], "by %s would give its alerts the label %s, which they have already", field, name)
		}
		given = append(given, name)
	}
	return nil
}
