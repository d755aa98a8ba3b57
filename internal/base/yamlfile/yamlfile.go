// Package yamlfile reads the files that people write by hand, and names the line of each mistake.
package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// ErrNoList means that a file does not have the list's key, as while an editor is saving it.
var ErrNoList = errors.New("it has no list")

// ReadList reads each entry under a key, in all of a file's documents. The only other
// key is "version", which may be left out. Name is the file's, for the errors.
func ReadList[Entry any](name string, content []byte, version, key string, read func(*yaml.Node) (Entry, error)) (entries []Entry, err error) {
	found := false
	err = eachDocument(name, content, func(document *yaml.Node) error {
		list, err := listOf(document, version, key)
		if err != nil || list == nil {
			return err
		}
		found = true
		for _, node := range list.Content {
			entry, err := read(node)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, fmt.Errorf("%s: %w under the key %q", name, ErrNoList, key)
	}
	return entries, nil
}

// ReadKeys returns the keys of all of a file's documents, but for "version".
func ReadKeys(name string, content []byte, version string) (map[string]*yaml.Node, error) {
	all := map[string]*yaml.Node{}
	err := eachDocument(name, content, func(document *yaml.Node) error {
		values, err := topKeys(document, version)
		if err != nil {
			return err
		}
		for _, key := range InOrder(values) {
			if all[key] != nil {
				return Mistake(values[key], "%s is given twice", key)
			}
			all[key] = values[key]
		}
		return nil
	})
	return all, err
}

// eachDocument puts the file's name before the line of a [Mistake].
func eachDocument(name string, content []byte, read func(*yaml.Node) error) error {
	var documents []yaml.Node
	if err := yaml.Load(content, &documents, yaml.WithAllDocuments()); err != nil {
		return syntaxError(name, err)
	}
	for _, document := range documents {
		if err := read(document.Content[0]); err != nil {
			return fmt.Errorf("%s:%w", name, err)
		}
	}
	return nil
}

func topKeys(document *yaml.Node, version string, known ...string) (map[string]*yaml.Node, error) {
	values, err := anyKeys(document, known...)
	if stated := values["version"]; stated != nil && stated.Value != version {
		return nil, Mistake(stated, "this Runtrail reads version %s of the format, not %q", version, stated.Value)
	}
	delete(values, "version")
	return values, err
}

func syntaxError(name string, err error) error {
	at, ok := errors.AsType[*yaml.LoadError](err)
	if !ok || at.Mark.Line == 0 {
		return fmt.Errorf("%s: %w", name, err)
	}
	message := at.Message
	if strings.Contains(message, "unknown anchor") {
		message += "; put quotes around a pattern that begins with *"
	} else if at.ContextMark.Line > 0 && at.ContextMark.Line != at.Mark.Line {
		message += fmt.Sprintf(", %s that begins on line %d", at.ContextMsg, at.ContextMark.Line)
	}
	return fmt.Errorf("%s:%d: this is not valid YAML: %s", name, at.Mark.Line, message)
}

func listOf(document *yaml.Node, version, key string) (*yaml.Node, error) {
	file, err := topKeys(document, version, "version", key)
	if err != nil {
		return nil, err
	}
	list := file[key]
	if list == nil || IsNull(list) {
		return nil, nil
	} else if list.Kind != yaml.SequenceNode {
		return nil, Mistake(list, "%s must be a list", key)
	}
	return list, nil
}

// Keys returns a mapping's values. It takes any key if none is listed, but none without
// a value: passing over that would make a match wider than was meant.
func Keys(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	values, err := anyKeys(node, known...)
	for _, key := range InOrder(values) {
		if IsNull(values[key]) {
			return nil, Mistake(values[key], "%s has no value", key)
		}
	}
	return values, err
}

func anyKeys(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; keyNode(node, key.Value, key) != key {
			return nil, Mistake(key, "%s is given twice", key.Value)
		}
	}
	var decoded map[string]yaml.Node
	if err := node.Decode(&decoded); err != nil {
		return nil, Mistake(node, "expected keys and values, each as KEY: VALUE")
	}
	values := map[string]*yaml.Node{}
	for key, value := range decoded {
		values[key] = &value
	}
	for _, key := range InOrder(values) {
		if len(known) > 0 && !slices.Contains(known, key) {
			return nil, Mistake(keyNode(node, key, values[key]), "unknown key %q; the keys are %s", key, strings.Join(known, ", "))
		}
		values[key] = resolved(values[key])
	}
	return values, nil
}

// keyNode finds a key, whose value can begin on a later line.
func keyNode(mapping *yaml.Node, key string, otherwise *yaml.Node) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[0]
		}
	}
	return otherwise
}

// InOrder lists the keys as the file has them, so that the first mistake is the one named.
func InOrder(values map[string]*yaml.Node) []string {
	return slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(values))), func(a, b string) int { return values[a].Line - values[b].Line })
}

// Items returns a list's items, or else the one value.
func Items(node *yaml.Node) (items []*yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	for _, item := range node.Content {
		items = append(items, resolved(item))
	}
	return items
}

// Match is [Keys] for a match. A label is a field such as labels.role, which may also be written below "labels".
func Match(node *yaml.Node, known ...string) (map[string]*yaml.Node, error) {
	known = append(slices.Clip(known), "labels")
	for _, key := range resolved(node).Content {
		if strings.HasPrefix(key.Value, "labels.") {
			known = append(known, key.Value)
		}
	}
	fields, err := Keys(node, known...)
	if err != nil || fields["labels"] == nil {
		return fields, err
	}
	labels, err := Keys(fields["labels"])
	for name, value := range labels {
		fields["labels."+name] = value
	}
	delete(fields, "labels")
	return fields, err
}

// Mistake returns an error that begins with the node's line.
func Mistake(at *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%d: %s", at.Line, fmt.Sprintf(format, args...))
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// IsNull reports whether a key has no value.
func IsNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
