package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
	"github.com/runtrail/runtrail/internal/run"
)

// WarningKinds lists the values of [Warning.Kind]. An error is one of a server's that failed no compile.
var WarningKinds = []string{"deprecation", "warning", "error"}

// A log has at most maxWarnings, among its first maxWarningLines at that level.
const maxWarnings, maxWarningLines = 250, 1000

// Warning is a line of an agent's or a server's log. It changes no verdict.
type Warning struct {
	// ID is the same for all the lines that are one warning, on any node.
	ID      uint64
	LogLine uint32
	// Message lacks the node's name and the place. Manifest is that place, or else the class that called warning().
	Message, Manifest string
	// Reason is the catalogue's, or empty.
	Kind, Reason string
	// Once means that a process logs it only the first time.
	Once bool
}

var (
	placeAtEnd  = regexp.MustCompile(`(?s);?\s*\((?:file|location|line)[: ].*| at \["/.*| at :$`)
	otherPlace  = regexp.MustCompile(` at \["([^"]+)", (\d+)\]|\(file: ([^,()]+)\)`)
	deprecation = regexp.MustCompile(`(?i)deprecat|will be removed|obsolete`)
	caller      = regexp.MustCompile(`^Scope\((Class\[[^\]]*\]|[\w:]+)|([\w:]+)\[[^\[]*$`)
	plainWord   = regexp.MustCompile(`^[a-z]+$`)
)

// WarningsOfRun leaves out the lines that only follow from a failure.
func WarningsOfRun(r *run.Run) []Warning {
	return warningsIn(r.Certname, r.Logs, func(l run.Log) bool {
		return l.Level == "warning" && !strings.HasPrefix(l.Message, "Skipping because of failed ") && l.Message != "Not using cache on failed catalog"
	})
}

// WarningsOfCompile leaves out the error that ended it.
func WarningsOfCompile(c *run.Compile) []Warning {
	logs := c.Logs
	if c.Outcome == run.CompileFailed && len(logs) > 0 {
		logs = logs[:len(logs)-1]
	}
	return warningsIn(c.Certname, logs, func(run.Log) bool { return true })
}

func warningsIn(certname string, logs []run.Log, counts func(run.Log) bool) (warnings []Warning) {
	read := 0
	for i, line := range logs {
		if !counts(line) {
			continue
		}
		if read++; read > maxWarningLines || len(warnings) == maxWarnings {
			break
		}
		w := warningOf(cmp.Or(certname, puppetmsg.NodeNamed(line.Message)), line)
		if !slices.ContainsFunc(warnings, func(earlier Warning) bool {
			return earlier.ID == w.ID && earlier.Manifest == w.Manifest && earlier.Message == w.Message
		}) {
			w.LogLine = uint32(i + 1)
			warnings = append(warnings, w)
		}
	}
	return warnings
}

// warningOf groups as [Summary.ProblemOf] does.
func warningOf(certname string, line run.Log) Warning {
	text := line.Message[:min(len(line.Message), 4*maxSignatureLength)]
	w := Warning{Kind: "warning", Manifest: cmp.Or(puppetmsg.PlaceOf(line.Message), line.Manifest), Once: puppetmsg.IsLoggedOnce(line)}
	if groups := otherPlace.FindStringSubmatch(line.Message); groups != nil && w.Manifest == "" {
		w.Manifest = strings.TrimSuffix(groups[1]+groups[3]+":"+groups[2], ":")
	}
	text = strings.Join(strings.Fields(cmp.Or(placeAtEnd.ReplaceAllString(text, ""), text)), " ")
	if short, _, _ := strings.Cut(certname, "."); short != "" {
		text = replaceWord(replaceWord(text, certname), short)
	}
	w.Message = strings.ToValidUTF8(text[:min(len(text), maxSignatureLength)], "")

	reason := reasons.Named(reasons.Find(line.Message, reasons.FromWarning))
	if reason == nil {
		reason = &reasons.Reason{By: []string{"file", reasons.ByWords}}
	}
	switch w.Reason = reason.Name; {
	case line.IsError():
		w.Kind = "error"
	case reason.Deprecated, deprecation.MatchString(text), strings.Contains(line.Message, "\n   (location: "): // Only deprecation_warning adds that.
		w.Kind = "deprecation"
	}
	parts, key := reason.Parts(reasons.Error{Text: line.Message, Manifest: w.Manifest}), []string{w.Reason, w.Kind}
	for _, name := range reason.By {
		if name == reasons.ByWords {
			key = append(key, wordsOfWarning(certname, line.Source, w.Message)...)
		} else {
			key = append(key, stableName(certname, name, parts[name]))
		}
	}
	if w.ID = fingerprint(key); w.Manifest == "" && strings.HasPrefix(line.Source, "Scope(") {
		w.Manifest = callerOf(line.Source)
	}
	return w
}

// callerOf returns the class that called warning(), or the type of a line's resource, whose title can vary.
func callerOf(source string) string {
	if groups := caller.FindStringSubmatch(source); groups != nil {
		return groups[1] + groups[2]
	}
	return ""
}

// wordsOfWarning has more than an error's, because a site words its own warnings, and they have no place to tell them apart.
// Where the everyday words are too few to do that, all plain words count but those of the resource's title.
func wordsOfWarning(certname, source, text string) []string {
	const enough = 3
	title, _, _ := strings.Cut(strings.ToLower(source[strings.LastIndex(source, "[")+1:]), "]")
	var plain []string
	for word := range strings.FieldsSeq(quoted.ReplaceAllString(withoutNode(certname, text), " ")) {
		if word = strings.Trim(word, ".,:;!?()[]"); plainWord.MatchString(word) && word != title {
			plain = append(plain, word)
		}
	}
	words := everydayWords(certname, Event{Evidence: strings.ToLower(text)})
	if len(words) < enough {
		words = plain
	}
	return slices.Concat([]string{callerOf(source)}, plain[:min(1, len(plain))], words)
}
