package check

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
)

const textWidth = 100

// paragraph is the text about one item. It escapes control characters, so that no report can steer the terminal.
type paragraph struct{ strings.Builder }

func (p *paragraph) line(text string) { p.WriteString(human.OneLine(text) + "\n") }

// field writes text beside a label, wrapped, unless the text is empty.
func (p *paragraph) field(label, text string) {
	const indent = 16
	for line := range strings.Lines(wordwrap.WrapString(human.OneLine(strings.ReplaceAll(text, "\n", " ")), textWidth-indent)) {
		fmt.Fprintf(p, "  %-*s%s\n", indent-2, label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}

// findings ends a paragraph. The evidence counts the messages in logs.
func (p *paragraph) findings(explanations []explain.Explanation, logs []run.Log) {
	if len(explanations) == 0 {
		p.field("Findings", "none")
	}
	for _, e := range explain.WithoutRepeatedRemedies(explanations) {
		p.explanation(e, logs)
	}
	p.line("")
}

func (p *paragraph) explanation(e explain.Explanation, logs []run.Log) {
	p.line("")
	p.line(fmt.Sprintf("  [%s] %s", e.Kind, e.Title))
	p.field("", e.Text)
	p.field("  Reason", e.Reason)
	for _, number := range e.Evidence {
		line := logs[number-1]
		if line.Source != "Puppet" && line.Source != "" {
			line.Message = line.Source + ": " + line.Message
		}
		p.field(fmt.Sprintf("  Message %d", number), line.Message)
	}
	p.field("  Remedy", e.Remedy)
}
