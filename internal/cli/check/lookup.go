package check

import (
	"cmp"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/input/hiera"
)

type lookupReport struct {
	Kind string `json:"kind"`
	File string `json:"file"`
	hiera.Lookup
	verdict
	EmptyInterpolations []string              `json:"empty_interpolations"`
	AnsweredBy          []string              `json:"answered_by"`
	Findings            []diagnose.Kind       `json:"findings"`
	Explanations        []explain.Explanation `json:"explanations"`
}

func newLookupReport(path string, lookup hiera.Lookup) lookupReport {
	r := lookupReport{
		Kind: "lookup", File: path, Lookup: lookup, EmptyInterpolations: lookup.EmptyVariables(), AnsweredBy: lookup.AnsweredBy(),
		Findings: []diagnose.Kind{}, Explanations: explain.Lookup(lookup),
	}
	if len(r.Explanations) > 0 {
		r.verdict = verdict{diagnose.KindEmptyInterpolation, r.Explanations[0].Remedy}
		r.Findings = append(r.Findings, diagnose.KindEmptyInterpolation)
	}
	return r
}

func (r lookupReport) text() string {
	var p paragraph
	p.line(r.File)
	p.field("Lookup", r.Key)
	p.field("Answered by", cmp.Or(human.List(r.AnsweredBy, len(r.AnsweredBy)), "no file"))
	p.findings(nil, r.Explanations, nil)
	return p.String()
}
