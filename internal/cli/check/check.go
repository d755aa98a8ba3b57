// Package check prints the diagnosis of files, with no server.
package check

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/input"
)

// Outcome is the worst that was met, and the command's exit code.
type Outcome int

// The outcomes, best first.
const (
	Clean Outcome = iota
	Wrong
	Unreadable
)

// item is one object of the JSON output, or one paragraph of the text.
type item interface {
	text() string
	isWrong() bool
}

// Printer writes diagnoses to Out, and what it cannot read to Errors.
type Printer struct {
	Out, Errors io.Writer
	JSON        bool
}

// Print diagnoses each file. Its error is for output that cannot be written.
func (p Printer) Print(results iter.Seq[input.Result]) (Outcome, error) {
	outcome := Clean
	for result := range results {
		for _, item := range itemsOf(result) {
			if item.isWrong() {
				outcome = max(outcome, Wrong)
			}
			if err := p.print(item); err != nil {
				return outcome, err
			}
		}
		for _, problem := range result.Problems {
			fmt.Fprintln(p.Errors, human.OneLine(fmt.Sprintf("%s: %v", result.Path, problem)))
			outcome = Unreadable
		}
	}
	return outcome, nil
}

// verdict is in every item that can show something wrong, and is empty where nothing is. A run has its reason in its summary.
type verdict struct {
	Reason string `json:"reason"`
	Remedy string `json:"remedy"`
}

func (v verdict) isWrong() bool { return v.Reason != "" }

func itemsOf(result input.Result) (items []item) {
	runs := result.Runs
	for _, r := range result.LogRuns {
		runs = append(runs, r.Run)
	}
	for _, report := range newRunReports(result.Path, runs) {
		items = append(items, report)
	}
	for _, skip := range result.Skips {
		items = append(items, newSkipReport(result.Path, skip))
	}
	if len(result.ServerLog) > 0 {
		items = append(items, newServerReport(result.Path, result.ServerLog))
	}
	for _, lookup := range result.Lookups {
		items = append(items, newLookupReport(result.Path, lookup))
	}
	for _, facts := range result.Facts {
		items = append(items, newFactsReport(result.Path, facts))
	}
	return items
}

func (p Printer) print(item item) error {
	if p.JSON {
		encoder := json.NewEncoder(p.Out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(item)
	}
	_, err := io.WriteString(p.Out, item.text())
	return err
}
