package agentlog

import (
	"html"
	"regexp"
	"strings"
	"unicode/utf8"
)

// This file knows what terminals, tools and mail do to a log on its way into a ticket.

var (
	// colour covers the escape character as it survives a copy, or does not.
	colour = regexp.MustCompile(`(?:\x1b|ESC|\^\[|\\e|\\033|\\u001b|#033|←|\x{FFFD})\[[\d;]*[mK]|^\[[\d;]*m|\[0m$`)
	// margin is indentation, mail quoting, a table's bar and grep's file name.
	margin = regexp.MustCompile(`^(?:[\s>|│]|/var/log/[\w./-]+:)+`)
	endBar = regexp.MustCompile(`\s+[|│]$`)
	// vagrant's arrow, and Packer's, stands before only some of a machine's lines.
	vagrant = regexp.MustCompile(`^(==> +)?(` + hostPattern + `):(?: +|$)`)
	// codeMarkup opens or closes a block of code in a ticket, without a line of its own.
	codeMarkup = regexp.MustCompile(`^(?:\{(?:code|noformat)(?::[^}]*)?\}|<pre>|<code>)+|(?:\{code\}|\{noformat\}|</pre>|</code>)+$`)
	// entity is one that a web page makes of a log's own characters. It leaves none of their angle brackets.
	entity = regexp.MustCompile(`&(?:#0?39|#x27|apos|quot|lt|gt|amp|nbsp);`)
	// gluedError is standard error that a tool appended to standard output's last line.
	gluedError = regexp.MustCompile(`^(.* in [\d.]+ seconds)((?:Warning|Error): .*)`)

	syslogHeader = regexp.MustCompile(timePattern + ` ` + hostPattern + ` (?:` + tagPattern + `)\[\d+\]: `)
	// otherRecord is a line of some other program in the same file, Bolt's count of targets included.
	otherRecord = regexp.MustCompile(`^(?:` + timePattern + ` |-- .* --$|\{"|[,\[\]]$|(?:Successful|Failed|Ran) on \d+ (?:target|node)|Started on \S+$|STDOUT:$|` + "```)")

	shellPrompt  = regexp.MustCompile(`^(?:\(\S+\) )?(?:\[?[\w.-]+@(` + hostPattern + `)(?:[: ][^#$%>]*)?[#$%>]|(?:PS )?[A-Z]:\\[^>]*>|(` + hostPattern + `) (?:\(.*\) )?\d\d:\d\d:\d\d\$)\s*(.*)`)
	puppetCall   = regexp.MustCompile(`(?:^|[\s#$%/\\])(?:puppet(?:\.bat)? +(?:agent|apply)|puppetd)(?: |$)`)
	localCall    = regexp.MustCompile(`^(?:sudo (?:-\S+ )*|time |cmd\.exe /c )*(?:\S*[/\\])?puppet`)
	boltHeader   = regexp.MustCompile(`^(?:Finished|Failed) on (?:\w+://)?(?:\S+@)?(` + hostPattern + `)(?::\d+)?:$`)
	ansibleOrPsh = regexp.MustCompile(`^(?:(` + hostPattern + `) \| [A-Z]+!? \| rc=\d+ >>|\[\d+\] ` + clockPattern + ` \[(?:SUCCESS|FAILURE)\] (?:\S+@)?(` + hostPattern + `).*)$`)
)

// pasted is a line without its margin.
type pasted struct {
	text string
	// width is that of the line as it stood, and indent is what a wrapped word may have begun with.
	width  int
	indent string
	// machine is Vagrant's name for it.
	machine string
}

func pastedLines(text string) (lines []pasted) {
	machines := map[string]bool{"default": true}
	for raw := range strings.Lines(text) {
		for _, piece := range unglue(withoutMarkup(dockerLine(raw))) {
			p := withoutMargin(piece)
			if strings.HasPrefix(p.text, "==>") {
				if groups := vagrant.FindStringSubmatch(p.text); groups != nil {
					machines[groups[2]] = true
				}
			}
			lines = append(lines, p)
		}
	}
	for i := range lines {
		lines[i].takeMachine(machines)
	}
	return lines
}

func (p *pasted) takeMachine(machines map[string]bool) {
	if groups := vagrant.FindStringSubmatch(p.text); groups != nil && machines[groups[2]] {
		p.text, p.indent = p.text[len(groups[0]):], ""
		if groups[2] != "default" {
			p.machine = groups[2]
		}
	}
}

var smartQuotes = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`)

// withoutMarkup undoes markup, colour, padding and an editor's typography.
func withoutMarkup(raw string) string {
	raw = strings.TrimSuffix(raw, "\n")
	if strings.ContainsAny(raw, "}>") {
		raw = codeMarkup.ReplaceAllString(raw, "")
	}
	if strings.HasPrefix(raw, "`") && !strings.HasPrefix(raw, "```") { // Markdown's code within a line.
		raw = strings.TrimRight(raw[1:], "` ")
	}
	if strings.Contains(raw, "&") && !strings.ContainsAny(raw, "<>") && entity.MatchString(raw) && !strings.HasPrefix(raw, `{"`) {
		raw = html.UnescapeString(strings.ReplaceAll(raw, "&nbsp;", " "))
	}
	if strings.Contains(raw, "[") && !strings.HasPrefix(raw, "{") {
		raw = colour.ReplaceAllString(strings.TrimRight(raw, " "), "")
	}
	if !strings.ContainsAny(raw, `'"`) { // An editor would have left none.
		raw = smartQuotes.Replace(raw)
	}
	return strings.TrimRight(raw, " \t")
}

// unglue cuts before each syslog header, or error, that has lost the line break before it.
func unglue(raw string) (pieces []string) {
	if strings.Contains(raw, " seconds") {
		if groups := gluedError.FindStringSubmatch(raw); groups != nil {
			return groups[1:]
		}
	}
	if !strings.Contains(raw, "]: ") || strings.HasPrefix(raw, "{") || layouts[0].pattern.MatchString(raw) {
		return []string{raw}
	}
	start := 0
	for _, header := range syslogHeader.FindAllStringIndex(raw, -1) {
		if before := raw[start:header[0]]; len(margin.FindString(before)) < len(before) && !strings.HasPrefix(before, "<") {
			pieces, start = append(pieces, before), header[0]
		}
	}
	return append(pieces, raw[start:])
}

func withoutMargin(raw string) pasted {
	p := pasted{width: utf8.RuneCountInString(raw)}
	edge := margin.FindString(raw)
	p.text = raw[len(edge):]
	if strings.TrimSpace(edge) == "" {
		p.indent = edge
	}
	if strings.HasSuffix(p.text, "|") || strings.HasSuffix(p.text, "│") {
		p.text = endBar.ReplaceAllString(p.text, "")
	}
	return p
}

// wrapWidth returns the width at which a terminal cut the lines, or 0. The sign is
// that several of the longest lines are equally long, and continue on the next.
func wrapWidth(lines []pasted, continues func(pasted) bool) int {
	const narrowest, widest = 60, 260
	width, cut := 0, 0
	for _, l := range lines {
		width = max(width, l.width)
	}
	if width < narrowest || width > widest {
		return 0
	}
	for i, l := range lines[1:] {
		if lines[i].width == width && continues(l) {
			cut++
		}
	}
	if cut < 2 {
		return 0
	}
	return width
}

// block is the output of one command, as far as prompts and tools' headers show.
type block struct {
	// number is 0 before any prompt or header.
	number int
	host   string
	noop   bool
	// ofPuppet means that the command was Puppet's.
	ofPuppet bool
}

// opensBlock recognises a prompt, a command that runs Puppet, or a tool's header for one host.
func opensBlock(text string) (block, bool) {
	for _, header := range []*regexp.Regexp{boltHeader, ansibleOrPsh} {
		if groups := header.FindStringSubmatch(text); groups != nil {
			return block{host: strings.Join(groups[1:], "")}, true
		}
	}
	b := block{noop: strings.Contains(text, " --noop"), ofPuppet: puppetCall.MatchString(text)}
	if groups := shellPrompt.FindStringSubmatch(text); groups != nil {
		if localCall.MatchString(groups[3]) { // Not ssh, nor cat of someone's log.
			b.host = groups[1] + groups[2]
		}
		return b, true
	}
	return b, b.ofPuppet
}
