package check

import (
	"fmt"
	"slices"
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
func (p *paragraph) findings(failures []explain.Failure, explanations []explain.Explanation, logs []run.Log) {
	if len(failures)+len(explanations) == 0 {
		p.field("Findings", "none")
	}
	for _, failure := range failures {
		p.failure(failure, "")
	}
	for _, e := range explain.WithoutRepeatedRemedies(failures, explanations) {
		if slices.ContainsFunc(failures, func(f explain.Failure) bool { return f.Message == e.Reason }) {
			e.Reason, e.Evidence = "", nil
		}
		p.explanation(e, logs)
	}
	p.line("")
}

// failure takes whom it hit, where that is not the paragraph's node.
func (p *paragraph) failure(f explain.Failure, hit string) {
	const longest = 700
	p.line("")
	p.line(fmt.Sprintf("  [%s] %s", f.Reason, f.Title))
	p.field("  Hit", hit)
	p.field("  Resource", f.Resource)
	message, _, _ := strings.Cut(f.Message, "\njournalctl log for")
	p.field("  Error", fmt.Sprintf("%.*s", longest, message))
	p.field("  Evidence", f.Evidence)
	p.field("  Manifest", f.Manifest)
	p.field("  Effect", f.Skips)
	p.field("  Remedy", f.Remedy)
}

func (p *paragraph) explanation(e explain.Explanation, logs []run.Log) {
	p.line("")
	p.line(fmt.Sprintf("  [%s] %s", e.Kind, e.Title))
	p.field("", e.Text)
	p.field("  Reason", e.ReasonName)
	p.field("  Error", e.Reason)
	for _, number := range e.Evidence {
		line := logs[number-1]
		if line.Source != "Puppet" && line.Source != "" {
			line.Message = line.Source + ": " + line.Message
		}
		p.field(fmt.Sprintf("  Message %d", number), line.Message)
	}
	p.field("  Remedy", e.Remedy)
}
