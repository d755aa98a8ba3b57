package puppet

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// text is any Ruby value, as a person would read it.
type text string

func (t *text) UnmarshalYAML(node *yaml.Node) error {
	*t = text(render(node))
	return nil
}

func (t *text) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case 'n':
	case '"':
		var short [128]byte
		unquoted, _ := jsontext.AppendUnquote(short[:0], raw) // It mends half of a character, and still complains of it.
		*t = text(unquoted)
	case '[', '{':
		compact := jsontext.Value(raw).Clone()
		err := compact.Compact()
		*t = text(compact)
		return err
	default:
		*t = text(raw)
	}
	return nil
}

// maxRendered bounds a structured value, which aliases could otherwise blow up.
const maxRendered = 64 << 10

func render(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return scalar(node)
	}
	var out strings.Builder
	renderNested(&out, node)
	return out.String()
}

func renderNested(out *strings.Builder, node *yaml.Node) {
	if out.Len() > maxRendered {
		return
	}
	switch node.Kind {
	case yaml.AliasNode:
		renderNested(out, node.Alias)
	case yaml.SequenceNode, yaml.MappingNode:
		brackets := "[]"
		if node.Kind == yaml.MappingNode {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				out.WriteString(" => ")
			} else if i > 0 {
				out.WriteString(", ")
			}
			renderNested(out, child)
		}
		out.WriteByte(brackets[1])
	default:
		out.WriteString(scalar(node))
	}
}

func scalar(node *yaml.Node) string {
	switch node.Tag {
	case "!!null":
		return ""
	case "!binary", "!!binary":
		if raw, err := base64.StdEncoding.DecodeString(node.Value); err == nil {
			return strings.ToValidUTF8(string(raw), "\uFFFD")
		}
	}
	return node.Value
}

// symbol is a name that some Puppet versions write as a Ruby symbol, :notice.
type symbol string

func (s *symbol) UnmarshalYAML(node *yaml.Node) error {
	*s = symbol(strings.TrimPrefix(render(node), ":"))
	return nil
}

func (s *symbol) UnmarshalJSON(raw []byte) error { return (*text)(s).UnmarshalJSON(raw) }

// nameList is a list of tags or of containers. Puppet 4 may write tags as the keys of an object's hash.
type nameList []string

func (t *nameList) UnmarshalYAML(node *yaml.Node) error {
	step := 1
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 {
		node, step = node.Content[1], 2
	}
	for i := 0; i < len(node.Content); i += step {
		*t = append(*t, render(node.Content[i]))
	}
	return nil
}

// timestamp is a time in any of the ways that Ruby prints one.
type timestamp struct{ time.Time }

var timeLayouts = []string{
	time.RFC3339Nano,
	"2006-01-02 15:04:05.999999999 Z07:00",
	"2006-01-02 15:04:05.999999999Z07:00",
	"2006-01-02 15:04:05.999999999 -0700",
	"2006-01-02T15:04:05.999999999-0700",
	"2006-01-02 15:04:05.999999999 UTC",
	time.RubyDate,
}

func (t *timestamp) UnmarshalYAML(node *yaml.Node) error {
	return t.parse(render(node))
}

func (t *timestamp) UnmarshalJSON(raw []byte) error {
	var value text
	if err := value.UnmarshalJSON(raw); err != nil {
		return err
	}
	return t.parse(string(value))
}

func (t *timestamp) parse(value string) error {
	if value == "" {
		return nil
	}
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, value); err == nil {
			t.Time = parsed.UTC()
			return nil
		}
	}
	return &timeError{value}
}

type timeError struct{ value string }

func (e *timeError) Error() string {
	return fmt.Sprintf("%.60q is not a time with a zone, such as 2024-01-02T03:04:05+01:00", e.value)
}
