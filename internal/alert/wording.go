package alert

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/query"
)

// This file gives an alert its labels and annotations.

const (
	nameLabel      = "alertname"
	maxMessageSize = 400
	// variables gives a template the names that Prometheus's have.
	variables = "{{$labels := .Labels}}{{$value := .Value}}{{$cause := .Cause}}{{$reason := .Reason}}{{$remedy := .Remedy}}{{$nodes := .Nodes}}"
)

var (
	notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]|^$`)
	templateFuncs  = template.FuncMap{"humanize": formatNumber, "humanizePercentage": human.Percent, "humanizeDuration": human.Seconds}
)

// labelName spells a field or a column as Alertmanager wants it: labels.os.family is os_family.
func labelName(field string) string {
	name := notInLabelName.ReplaceAllString(strings.TrimPrefix(field, query.LabelPrefix), "_")
	if name[0] >= '0' && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// labelsFor leaves out empty values, as Alertmanager does.
func (r *Rule) labelsFor(own map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, own)
	maps.Copy(labels, r.Labels)
	labels[nameLabel] = r.Name
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

// formatLabels spells labels as Prometheus does.
func formatLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, labels[name]))
	}
	return strings.Join(pairs, ", ")
}

type templateData struct {
	Labels                       map[string]string
	Value                        float64
	Cause, Reason, Remedy, Nodes string
}

// parseAnnotation runs the template too, since that is when most mistakes show.
func parseAnnotation(name, text string) (*template.Template, error) {
	parsed, err := template.New(name).Funcs(templateFuncs).Option("missingkey=zero").Parse(variables + text)
	if err == nil {
		err = parsed.Execute(io.Discard, templateData{})
	}
	return parsed, err
}

func shortMessage(message string) string { return fmt.Sprintf("%.*s", maxMessageSize, message) }

func (r *Rule) annotate(of reading) map[string]string {
	nodes := strings.Join(of.worstNodes, ", ")
	if more := int(of.nodes) - len(of.worstNodes); more > 0 {
		nodes += fmt.Sprintf(" and %s more", human.Number(more))
	}
	if of.remedy == "" && of.reason != "" {
		of.remedy = explain.Remedy(diagnose.Problem{Cause: of.cause, Reason: of.reason, Message: of.message}, &diagnose.Summary{})
	}
	annotations := map[string]string{
		"summary": r.summarize(of), "value": formatNumber(of.value), "nodes": nodes,
		"cause": of.cause, "reason": of.reason, "remedy": of.remedy, "message": shortMessage(of.message),
	}
	for name, wording := range r.annotations {
		var text strings.Builder
		if err := wording.Execute(&text, templateData{of.labels, of.value, of.cause, of.reason, of.remedy, nodes}); err != nil {
			fmt.Fprintf(&text, "<%v>", err) // The alert matters more than its wording.
		}
		annotations[name] = text.String()
	}
	maps.DeleteFunc(annotations, func(_, text string) bool { return text == "" })
	return annotations
}

func (r *Rule) summarize(of reading) string {
	if of.summary != "" {
		return of.summary
	}
	var text string
	window, runs := human.Seconds(r.Window.Seconds()), human.Number(of.affected)+" of "+human.Count(of.runs, "run")
	switch r.signal {
	case fallbackRate:
		text = fmt.Sprintf("%s fell back in %s (%s)", runs, window, r.format(of.value))
	case failureRate:
		text = fmt.Sprintf("%s failed in %s (%s)", runs, window, r.format(of.value))
	case churnSeconds:
		text = fmt.Sprintf("%s lost %s to plugin churn in %s", runs, r.format(of.value), window)
	case nodesWithFinding:
		text = human.Count(of.nodes, "node") + " with an active finding"
	case runsReceived:
		text = fmt.Sprintf("%s came in %s, of about %s expected (%s)", human.Count(of.received, "run"), window, human.Number(of.runs), r.format(of.value))
	default:
		text = "the value is " + r.format(of.value)
	}
	var group []string
	for _, name := range slices.Sorted(maps.Keys(of.labels)) {
		if _, fixed := r.Labels[name]; !fixed && name != nameLabel {
			group = append(group, name+" "+of.labels[name])
		}
	}
	if len(group) > 0 {
		text = strings.Join(group, ", ") + ": " + text
	}
	if _, grouped := of.labels["cause"]; of.cause != "" && !grouped && of.cause != of.labels["finding"] {
		text += ". Commonest cause: " + human.Words(of.cause)
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
