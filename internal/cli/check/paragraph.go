package check

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/run"
)

const textWidth = 100

// paragraph collects labelled paragraphs. All text passes through it, so none can steer the terminal.
type paragraph struct{ strings.Builder }

func (s *paragraph) line(text string) { s.WriteString(human.OneLine(text) + "\n") }

// field writes text beside a label, wrapped, unless the text is empty.
func (s *paragraph) field(label, text string) {
	const indent = 16
	for line := range strings.Lines(wordwrap.WrapString(human.OneLine(strings.ReplaceAll(text, "\n", " ")), textWidth-indent)) {
		fmt.Fprintf(s, "  %-*s%s\n", indent-2, label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}

// findings ends a paragraph. The evidence counts the messages in logs.
func (s *paragraph) findings(explanations []diagnose.Explanation, logs []run.Log) {
	if len(explanations) == 0 {
		s.field("Findings", "none")
	}
	for _, e := range diagnose.WithoutRepeatedRemedies(explanations) {
		s.explanation(e, logs)
	}
	s.line("")
}

func (s *paragraph) explanation(e diagnose.Explanation, logs []run.Log) {
	s.line("")
	s.line(fmt.Sprintf("  [%s] %s", e.Kind, e.Title))
	s.field("", e.Text)
	s.field("  Reason", e.Reason)
	for _, number := range e.Evidence {
		line := logs[number-1]
		if line.Source != "Puppet" && line.Source != "" {
			line.Message = line.Source + ": " + line.Message
		}
		s.field(fmt.Sprintf("  Message %d", number), line.Message)
	}
	s.field("  Remedy", e.Remedy)
}
