package puppet

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/run"
)

// osLabels are the labels that every node gets, each with its fact's name before Facter 2.2.
var osLabels = map[string]string{
	"os.name":          "operatingsystem",
	"os.family":        "osfamily",
	"os.release.major": "operatingsystemmajrelease",
	"os.release.full":  "operatingsystemrelease",
}

// maxLabel keeps a fact that is a whole document from becoming a label.
const maxLabel = 256

// Facts is one node's facts. Only the chosen few ever leave the machine that read them.
type Facts struct {
	Certname string
	// CollectedAt is zero in Facter's own output.
	CollectedAt time.Time
	// at returns the value at a path of keys, or "".
	at func(path []string) string
}

// NewFacts takes the values of top-level facts, as JSON.
func NewFacts(certname string, collectedAt time.Time, values map[string]json.RawMessage) *Facts {
	return &Facts{certname, collectedAt, func(path []string) string { return jsonAt(values, path) }}
}

// Has reports whether a top-level fact has a value.
func (f *Facts) Has(name string) bool { return f.at([]string{name}) != "" }

// FactNames returns the top-level facts that [Facts.Labels] reads.
func FactNames(chosen []string) (names []string) {
	for _, label := range slices.Concat(slices.Collect(maps.Keys(osLabels)), slices.Collect(maps.Values(osLabels)), chosen) {
		name, _, _ := strings.Cut(label, ".")
		names = append(names, name, label)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Labels returns the operating system and the chosen facts, such as role or
// networking.domain. Facts without a time count as collected now.
func (f *Facts) Labels(chosen []string) *run.Labels {
	labels := &run.Labels{Certname: f.Certname, CollectedAt: cmp.Or(f.CollectedAt, time.Now()).UTC(), Values: map[string]string{}}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(osLabels)), chosen) {
		value := cmp.Or(f.at(strings.Split(name, ".")), f.at([]string{cmp.Or(osLabels[name], name)}))
		labels.Values[name] = strings.ToValidUTF8(value[:min(len(value), maxLabel)], "")
	}
	return labels
}

// factsDocument names the node as the server does or else, in Facter's output, as the agent does.
func factsDocument(name text, collectedAt timestamp, at func([]string) string) Document {
	if name == "" && at([]string{"facterversion"}) == "" {
		return Document{Err: errNotFacts}
	}
	return Document{Facts: &Facts{cmp.Or(string(name), at([]string{"clientcert"})), collectedAt.Time, at}}
}

func parseJSONFacts(object []byte) Document {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(object, &values); err != nil {
		return Document{Err: damaged(err)}
	}
	var cached struct {
		Name      text                       `json:"name"`
		Timestamp timestamp                  `json:"timestamp"`
		Values    map[string]json.RawMessage `json:"values"`
	}
	if values["facterversion"] == nil {
		if json.Unmarshal(object, &cached) != nil {
			return Document{Err: errNotFacts}
		}
		values = cached.Values
	}
	return factsDocument(cached.Name, cached.Timestamp, func(path []string) string { return jsonAt(values, path) })
}

func jsonAt(values map[string]json.RawMessage, path []string) string {
	raw, found := values[path[0]]
	if !found {
		return ""
	}
	if len(path) == 1 {
		var value text
		_ = value.UnmarshalJSON(raw) // It is valid JSON, having been decoded once.
		return string(value)
	}
	var inner map[string]json.RawMessage
	_ = json.Unmarshal(raw, &inner) // A value that is no object holds nothing.
	return jsonAt(inner, path[1:])
}

func parseYAMLFacts(document []byte) Document {
	values, err := loadYAML[yaml.Node](document)
	if err != nil {
		return Document{Err: err}
	}
	if values.Kind == yaml.DocumentNode {
		values = values.Content[0]
	}
	var (
		name        text
		collectedAt timestamp
	)
	if yamlAt(values, []string{"facterversion"}) == nil {
		name = text(renderIfAny(yamlAt(values, []string{"name"})))
		if err := collectedAt.parse(renderIfAny(yamlAt(values, []string{"timestamp"}))); err != nil {
			return Document{Err: err}
		}
		if values = yamlAt(values, []string{"values"}); values == nil {
			return Document{Err: cutOff("it has no facts")}
		}
	}
	return factsDocument(name, collectedAt, func(path []string) string { return renderIfAny(yamlAt(values, path)) })
}

func yamlAt(node *yaml.Node, path []string) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if len(path) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if render(node.Content[i]) == path[0] {
			return yamlAt(node.Content[i+1], path[1:])
		}
	}
	return nil
}

func renderIfAny(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return render(node)
}
