package alert

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/base/yamlfile"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/query"
)

// This file reads the value of each of a rule's keys.

const (
	defaultWindow = 10 * time.Minute
	maxWindow     = 366 * 24 * time.Hour
)

// choices has the values of the fields that take no pattern.
var choices = map[string][]string{
	"fallback": diagnose.Fallbacks,
	"finding":  explain.Kinds,
	"impact":   diagnose.Impacts,
	"cause":    explain.ProblemCauses,
}

func (r *Rule) set(key string, node *yaml.Node) (err error) {
	switch key {
	case "by":
		r.By, err = r.readBy(node)
	case "match":
		r.Match, err = r.readSelector(node)
	case "exclude":
		for _, item := range yamlfile.Items(node) {
			excluded, err := r.readSelector(item)
			if err != nil {
				return err
			}
			r.Exclude = append(r.Exclude, excluded)
		}
	case "labels":
		r.Labels, err = readNamed(node, readLabel)
	case "annotations":
		r.annotations, err = readNamed(node, readAnnotation)
	default:
		if node.Kind != yaml.ScalarNode {
			return yamlfile.Mistake(node, "%s takes one value", key)
		}
		if expected := r.setText(key, strings.TrimSpace(node.Value)); expected != "" {
			return yamlfile.Mistake(node, "%s must be %s, not %q", key, expected, node.Value)
		}
	}
	return err
}

// setText returns what it expected, if the text is not that.
func (r *Rule) setText(key, text string) (expected string) {
	var err error
	switch key {
	case "name":
		if r.Name = text; text != human.OneLine(text) {
			return "one line"
		}
	case "sql":
		r.SQL = text
	case "window":
		if r.Window, err = human.ParseDuration(text); err != nil || r.Window < time.Second || r.Window > maxWindow {
			return "a duration from 1s to 366d, such as 10m"
		}
	case "for":
		r.For, err = human.ParseDuration(text)
		expected = "a duration such as 5m"
	case "min_runs":
		r.MinRuns, err = strconv.ParseUint(text, 10, 64)
		expected = "a whole number"
	case "min_affected":
		r.MinAffected, err = strconv.ParseUint(text, 10, 64)
		expected = "a whole number"
	case "above", "below":
		r.Below = key == "below"
		return r.setThreshold(text)
	}
	if err == nil {
		return ""
	}
	return expected
}

func (r *Rule) setThreshold(text string) (expected string) {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isPercent {
		value /= 100
	}
	if length, notDuration := human.ParseDuration(text); r.signal.unit == seconds && notDuration == nil {
		value, err = length.Seconds(), nil
	}
	r.Threshold = value
	valid := err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
	switch {
	case r.signal == ownSQL:
		expected = "a number"
	case r.signal.unit == share:
		// Only runs_received can be over 1, and "below: 50" is surely not meant for it.
		expected, valid = "a share that can be crossed, such as 0.05 or 5%", valid && value >= 0 && (value < 1 || r.signal == runsReceived && (value == 1 || !r.Below))
	case r.signal.unit == seconds:
		expected, valid = "a number of seconds, or a duration such as 10m", valid && value >= 0 && !isPercent
	default:
		expected, valid = "a number of nodes", valid && value >= 0 && !isPercent
	}
	if valid {
		return ""
	}
	return expected
}

func (r *Rule) fields() []string {
	return append([]string{"environment", "certname"}, r.signal.fields...)
}

func (r *Rule) readBy(node *yaml.Node) (fields []string, err error) {
	for _, item := range yamlfile.Items(node) {
		label, isLabel := strings.CutPrefix(item.Value, query.LabelPrefix)
		if !slices.Contains(r.fields(), item.Value) && (!isLabel || label == "") {
			return nil, yamlfile.Mistake(item, "%s cannot be grouped by %q, but by %s, or a label such as labels.role",
				r.signal.name, item.Value, strings.Join(r.fields(), ", "))
		}
		fields = append(fields, item.Value)
	}
	return fields, nil
}

func (r *Rule) readSelector(node *yaml.Node) (query.Selector, error) {
	fields, err := yamlfile.Match(node, r.fields()...)
	if err != nil {
		return nil, err
	} else if len(fields) == 0 {
		return nil, yamlfile.Mistake(node, "it names no field: leave it out")
	}
	selector := query.Selector{}
	for _, field := range yamlfile.InOrder(fields) {
		for _, item := range yamlfile.Items(fields[field]) {
			value := strings.TrimSpace(item.Value)
			if item.Kind != yaml.ScalarNode {
				return nil, yamlfile.Mistake(item, "%s takes a value, or a list of them", field)
			} else if known, limited := choices[field]; limited && !slices.Contains(known, value) {
				return nil, yamlfile.Mistake(item, "unknown %s %q; there are %s", field, value, strings.Join(known, ", "))
			}
			if field == "reason" && !slices.Contains(explain.Reasons(), value) {
				return nil, yamlfile.Mistake(item, "unknown reason %q; the manual lists them, such as package_not_found", value)
			}
			selector[field] = append(selector[field], value)
		}
		if len(selector[field]) == 0 {
			return nil, yamlfile.Mistake(fields[field], "%s has no value", field)
		}
	}
	return selector, nil
}

// readNamed reads labels or annotations.
func readNamed[Value any](node *yaml.Node, read func(name string, node *yaml.Node) (Value, error)) (map[string]Value, error) {
	nodes, err := yamlfile.Keys(node)
	if err != nil {
		return nil, err
	}
	values := map[string]Value{}
	for _, name := range yamlfile.InOrder(nodes) {
		switch {
		case name != labelName(name):
			return nil, yamlfile.Mistake(nodes[name], "Alertmanager would refuse the name %q: write %s", name, labelName(name))
		case nodes[name].Kind != yaml.ScalarNode:
			return nil, yamlfile.Mistake(nodes[name], "%s takes text; put quotes around one that begins with {{", name)
		}
		if values[name], err = read(name, nodes[name]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func readLabel(name string, node *yaml.Node) (string, error) {
	switch {
	case name == nameLabel:
		return "", yamlfile.Mistake(node, "the label %s is the rule's name", nameLabel)
	case strings.Contains(node.Value, "{{"):
		return "", yamlfile.Mistake(node, "a label takes no template, since each change would make a new alert: put it under annotations")
	}
	return node.Value, nil
}

func readAnnotation(name string, node *yaml.Node) (*template.Template, error) {
	parsed, err := parseAnnotation(name, node.Value)
	if err != nil {
		return nil, yamlfile.Mistake(node, "%v", err)
	}
	return parsed, nil
}
