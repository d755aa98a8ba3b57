package agentlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
)

// entry is one of Puppet's messages, put together from its lines.
type entry struct {
	run.Log
	number      int
	stream      stream
	partialTime bool
	noop        bool
	// late is for standard error that a tool printed after all of standard output.
	late bool
	// afterProse means that a person's words stand before it.
	afterProse bool
	echoed     bool
	// ofPuppet means that a command or a layout shows whose line it is.
	ofPuppet bool
	message  puppetmsg.Message
	step     step
}

// stream is what tells apart the processes whose lines are mixed in one text.
type stream struct {
	host, pid, prefix string
	block             int
}

// reader turns lines into entries.
type reader struct {
	clock Clock
	// prefixes are those that stand before one of Puppet's messages somewhere in the text.
	prefixes map[string]bool
	width    int

	block      block
	late       bool
	afterProse bool
	hunk       hunk
	entries    []*entry

	// open is the line that the next one may continue.
	open      *line
	pieces    []string
	lastWidth int
}

func readEntries(text string, clock Clock) []*entry {
	lines := pastedLines(text)
	r := &reader{clock: clock, prefixes: map[string]bool{}}
	parsed := make([]*line, len(lines))
	for i, p := range lines {
		if l, ok := parseLine(p.text); ok {
			parsed[i] = &l
		} else if l, ok := parsePrefixed(p.text); ok && isLandmark(l.text) {
			r.prefixes[l.prefix] = true
		}
	}
	r.width = wrapWidth(lines, func(p pasted) bool {
		_, starts := parseLine(p.text)
		return !starts && p.text != "" && !strings.HasPrefix(p.text, wrappedException) && len(r.prefixes) == 0
	})
	for i, p := range lines {
		r.read(p, parsed[i])
		r.lastWidth = p.width
	}
	if r.close(); len(r.entries) == 0 {
		r.readQuotedError(lines)
	}
	return r.entries
}

// readQuotedError is for a text that has only the words of an error, as someone copied them from the middle of its line.
func (r *reader) readQuotedError(lines []pasted) {
	for _, p := range lines {
		isPuppets := puppetmsg.PlaceOf(p.text) != "" || puppetmsg.IsOfServer(p.text) || puppetmsg.TellsOutcome(p.text)
		if isPuppets && !otherRecord.MatchString(p.text) && reasons.Find(p.text, reasons.FromServer, reasons.FromResource) != reasons.Unknown {
			r.begin(line{level: "err", source: "Puppet", text: p.text}, p)
			r.close()
			return
		}
	}
}

// wrappedException is how Puppet continues an error with the one that caused it.
const wrappedException = "Wrapped exception:"

// isLandmark reports whether a text is surely the start of one of Puppet's
// messages, and not a piece from the middle of a long one.
func isLandmark(text string) bool {
	source, message := splitSource(text)
	kind := puppetmsg.Match(message).Kind
	return strings.HasPrefix(source, "/") || !slices.Contains([]puppetmsg.Kind{puppetmsg.Unrecognised, puppetmsg.CompileFailed, puppetmsg.ServerError, puppetmsg.Died}, kind)
}

func (r *reader) read(p pasted, parsed *line) {
	if r.open != nil && r.hunk.takes(p) {
		r.pieces = append(r.pieces, "\n"+p.text)
		return
	}
	bare := line{text: p.text}
	if parsed == nil && len(r.prefixes) > 0 {
		if l, ok := parsePrefixed(p.text); ok && r.prefixes[l.prefix] {
			parsed = &l
		} else if l, ok := cutPrefix(p.text, r.prefixes); ok {
			if bare, p.text, p.indent = l, l.text, ""; r.open != nil && r.open.prefix != l.prefix {
				r.close()
			}
		}
	}
	if r.cutsPhrase(p.text) {
		r.pieces = append(r.pieces, "\n"+p.text)
		return
	}
	if parsed != nil {
		r.begin(*parsed, p)
		return
	}
	if r.open != nil && r.width > 0 && r.lastWidth == r.width {
		r.join(p.indent+p.text, "\n"+p.text)
		return
	}
	b, opens := opensBlock(p.text)
	switch {
	case p.text == "STDERR:":
		r.close()
		r.late = true
	case strings.TrimSpace(p.text) == "" && r.quotesOutput() && r.pieces[len(r.pieces)-1] != "\n":
		r.pieces = append(r.pieces, "\n")
	case strings.TrimSpace(p.text) == "", otherRecord.MatchString(p.text) && !r.quotesJournal():
		r.close()
	case r.startsBare(p.text):
		r.begin(bare, p)
	case opens:
		r.close()
		b.number = r.block.number + 1
		r.block, r.late = b, false
	case r.open != nil:
		r.continueWith(p)
	default:
		r.afterProse = true
	}
}

// quotesOutput reports whether the open message ends in a command's output, which can have a blank line.
func (r *reader) quotesOutput() bool { return r.open != nil && puppetmsg.OutputAt(r.pieces[0]) > 0 }

// quotesJournal reports whether the open message is that of a service, which ends in the service's own log.
func (r *reader) quotesJournal() bool {
	return r.open != nil && slices.ContainsFunc(r.pieces[:min(len(r.pieces), maxWraps)], func(piece string) bool { return strings.Contains(piece, "journalctl log for") })
}

// cutsPhrase reports whether a line only seems to begin an error, because it was
// wrapped in the middle of "Server Error:" or "Evaluation Error:".
func (r *reader) cutsPhrase(text string) bool {
	if r.open == nil || !strings.HasPrefix(text, "Error:") {
		return false
	}
	last := strings.TrimSpace(r.pieces[len(r.pieces)-1])
	return strings.HasSuffix(last, "Server") || strings.HasSuffix(last, "Evaluation")
}

// startsBare reports whether a line is a message that has lost its level, as
// Puppet 3.0's notices, Vagrant's errors and the lines of journalctl -o cat have.
func (r *reader) startsBare(text string) bool {
	switch {
	case isLandmark(text):
		return true
	case puppetmsg.Match(text).Kind == puppetmsg.Died: // Any program can die so, and one that Puppet ran too.
		return r.open == nil && r.block.ofPuppet || r.open != nil && r.open.level != "err" && !r.quotesOutput() && !isComplete(r.pieces[0])
	case r.open == nil:
		return puppetmsg.Match(text).Kind == puppetmsg.CompileFailed
	}
	return r.open.level == "" && r.open.pid == "" && len(r.pieces) == 1 && puppetmsg.Match(r.pieces[0]).Kind == puppetmsg.NodeRequestFailed
}

func (r *reader) begin(l line, p pasted) {
	r.close()
	l.host = cmp.Or(l.host, p.machine)
	r.open, r.pieces = &l, []string{l.text}
}

// maxWraps is how many lines into a message its wrapping is looked into.
const maxWraps = 4

func (r *reader) continueWith(p pasted) {
	if len(r.pieces) <= maxWraps && isComplete(strings.Join(r.pieces, "")) {
		r.close()
		r.afterProse = true
	} else {
		r.join("\n"+p.text, p.indent+p.text)
	}
}

// join adds a line to the open message in the likely way, with a line break or
// without, unless the message makes more sense in the other.
func (r *reader) join(likely, other string) {
	if len(r.pieces) <= maxWraps {
		if sofar := strings.Join(r.pieces, ""); recognitionScore(sofar+other) > recognitionScore(sofar+likely) {
			likely = other
		}
	}
	r.pieces = append(r.pieces, likely)
}

// isComplete keeps the prose that follows a run out of its last line.
func isComplete(text string) bool {
	m := puppetmsg.Match(text)
	return m.Kind == puppetmsg.Applied || m.Kind == puppetmsg.NoCatalog && m.Detail == ""
}

// recognitionScore counts what can be recognised in a text.
func recognitionScore(text string) (score int) {
	source, message := splitSource(text)
	change, _ := puppetmsg.MatchPlugin(run.Log{Source: source, Message: message})
	for _, recognised := range []bool{
		change.Action != puppetmsg.PluginOther,
		puppetmsg.Match(message).Kind != puppetmsg.Unrecognised,
		puppetmsg.CauseOf(message) != puppetmsg.CauseOther,
	} {
		if recognised {
			score++
		}
	}
	return score
}

func (r *reader) close() {
	l := r.open
	if l == nil {
		return
	}
	e := &entry{
		Log:    run.Log{Level: l.level, Source: l.source, Message: strings.TrimRight(strings.Join(r.pieces, ""), " \t\n"), Tags: l.tags, Manifest: l.manifest},
		number: len(r.entries), noop: r.block.noop, late: r.late, afterProse: r.afterProse, echoed: l.echoed,
		ofPuppet: r.block.ofPuppet || l.pid != "" || l.source != "",
		stream:   stream{host: l.host, pid: l.pid, prefix: l.prefix},
	}
	if e.Source == "" {
		e.Source, e.Message = splitSource(e.Message)
	}
	if l.time != "" {
		at := r.clock.read(l.time)
		e.Time, e.partialTime = at.time, at.partial
	}
	// A process id holds across prompts: tail may have been run twice.
	if l.pid == "" {
		e.stream.host, e.stream.block = cmp.Or(l.host, r.block.host), r.block.number
	}
	r.entries, r.open, r.afterProse = append(r.entries, e), nil, false
}
