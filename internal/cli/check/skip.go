package check

import (
	"cmp"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/input/agentlog"
)

// skipReport is about an agent that has made no run since the last one that its log shows.
type skipReport struct {
	Kind     string `json:"kind"`
	File     string `json:"file"`
	Certname string `json:"certname"`
	Attempts int    `json:"attempts"`
	Message  string `json:"message"`
	verdict

	failure explain.Failure
}

func newSkipReport(path string, skip agentlog.Skip) skipReport {
	node := diagnose.Summary{Certname: skip.Certname}
	failure := explain.FailureOf(node.ProblemOf(diagnose.Event{Message: skip.Why}), skip.Why)
	return skipReport{"skipped", path, skip.Certname, skip.Attempts, skip.Why, verdict{failure.Reason, failure.Remedy}, failure}
}

func (r skipReport) text() string {
	var p paragraph
	p.line(r.File)
	p.field("No run", cmp.Or(r.Certname, "an unnamed node")+" skipped its last "+human.Count(r.Attempts, "attempt"))
	p.findings([]explain.Failure{r.failure}, nil, nil)
	return p.String()
}
