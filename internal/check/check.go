// Package check prints the diagnosis of files, with no server.
package check

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/human"
	"github.com/runtrail/runtrail/internal/inputs"
	"github.com/runtrail/runtrail/internal/run"
)

// Outcome is the worst that was met, and the command's exit code.
type Outcome int

// The outcomes, best first.
const (
	Clean Outcome = iota
	Findings
	Unreadable
)

// runReport is one object of the JSON output.
type runReport struct {
	Kind string `json:"kind"`
	File string `json:"file"`
	diagnose.Summary
	Explanations []diagnose.Explanation `json:"explanations"`
	Events       []diagnose.Event       `json:"events"`

	logs []run.Log
}

// Printer writes diagnoses to Out, and what it cannot read to Errors.
type Printer struct {
	Out, Errors io.Writer
	JSON        bool
}

// Print diagnoses each file. Its error is for output that cannot be written.
func (p Printer) Print(results iter.Seq[inputs.Result]) (Outcome, error) {
	outcome := Clean
	for result := range results {
		if result.Err != nil {
			fmt.Fprintln(p.Errors, human.OneLine(fmt.Sprintf("%s: %v", result.Path, result.Err)))
			outcome = Unreadable
			continue
		}
		report := diagnoseRun(result.Path, result.Run)
		if len(report.Findings) > 0 {
			outcome = max(outcome, Findings)
		}
		if err := p.print(report); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}

func diagnoseRun(path string, r *run.Run) runReport {
	d := diagnose.Run(r)
	return runReport{
		Kind: "run", File: path, Summary: d.Summary, logs: r.Logs,
		Explanations: diagnose.Explain(&d.Summary, d.Events), Events: append([]diagnose.Event{}, d.Events...),
	}
}

func (p Printer) print(report runReport) error {
	if p.JSON {
		encoder := json.NewEncoder(p.Out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	}
	_, err := io.WriteString(p.Out, report.text())
	return err
}
