package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/input/puppet"
)

// factsReport shows the labels that an import would store. Facts have nothing to diagnose.
type factsReport struct {
	Kind     string            `json:"kind"`
	File     string            `json:"file"`
	Certname string            `json:"certname"`
	Labels   map[string]string `json:"labels"`
}

func newFactsReport(path string, facts *puppet.Facts) factsReport {
	labels := facts.Labels(nil).Values
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return factsReport{"facts", path, facts.Certname, labels}
}

func (factsReport) isWrong() bool { return false }

func (r factsReport) text() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(r.Labels)) {
		labels = append(labels, name+"="+r.Labels[name])
	}
	var p paragraph
	p.line(r.File)
	p.field("Facts of", cmp.Or(r.Certname, "an unnamed node"))
	p.field("Labels", strings.Join(labels, ", "))
	p.line("")
	return p.String()
}
