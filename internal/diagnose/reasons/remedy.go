package reasons

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Error is one error, with what its run knows about it.
type Error struct {
	Text string
	// Subject is the resource or the fact, and Manifest a file with its line.
	Subject, Manifest string
	Node, Environment string
	BeforePuppet4     bool
}

// Parts has the variable parts of an error, by the names that messages and remedies give them.
type Parts map[string]string

var (
	moduleOfFile = regexp.MustCompile(`/(?:modules|site|site-modules)/([\w-]+)/`)
	serverOfURL  = regexp.MustCompile(`(?:https://|TCP connection to )(([\w.-]+|\[[\da-f:]+\]):\d+)`)
	firstSegment = regexp.MustCompile(`^[^:/]+`)
)

// Parts returns what the reason's message picks out of an error, beside what every error has.
func (r *Reason) Parts(e Error) Parts {
	text := oneLine(e.Text)
	parts := Parts{"node": e.Node, "environment": e.Environment, "subject": e.Subject, "place": e.Manifest, "file": e.Manifest}
	if at := strings.LastIndexByte(e.Manifest, ':'); at > 1 {
		parts["file"] = e.Manifest[:at]
	}
	if _, title, isResource := strings.Cut(e.Subject, "["); isResource {
		parts["title"] = strings.TrimSuffix(title, "]")
	}
	if groups := moduleOfFile.FindStringSubmatch(e.Manifest); groups != nil {
		parts["calling_module"] = groups[1]
	}
	if groups := serverOfURL.FindStringSubmatch(text); groups != nil {
		parts["server"], parts["host"] = groups[1], groups[2]
	}
	if i := slices.IndexFunc(r.patterns, func(p pattern) bool { return p.fits(strings.ToLower(text)) }); i >= 0 {
		expression := r.patterns[i].expression()
		for n, value := range expression.FindStringSubmatch(text) {
			if name := expression.SubexpNames()[n]; name != "" {
				parts[name] = cmp.Or(strings.TrimPrefix(strings.TrimLeft(strings.TrimRight(value, `'"’.,;:!`), "'\"`‘"), "::"), parts[name])
			}
		}
	}
	parts["module"] = cmp.Or(parts["module"], strings.ToLower(firstSegment.FindString(parts["name"])))
	return parts
}

// standIns are for the parts that a run may not show. Any other is spelt in capitals, as are all in a command.
var standIns = Parts{
	"place": "the manifest", "file": "the manifest", "environment": "the environment", "server": "the server", "host": "the server",
	"node": "the node", "subject": "the resource", "calling_module": "that calls it", "module": "that supplies it",
}

// RemedyFor returns the remedy in the error's own terms. With the zero error it is the general one. Commands stand between backticks.
func (r *Reason) RemedyFor(e Error) string {
	remedy := r.Remedy
	if e.BeforePuppet4 {
		remedy = cmp.Or(r.RemedyForPuppet3, remedy)
	}
	parts, stretches := r.Parts(e), strings.Split(remedy, "`")
	for i, stretch := range stretches {
		inCommand := i%2 == 1
		stretches[i] = placeholder.ReplaceAllStringFunc(stretch, func(match string) string {
			name, standIn, _ := strings.Cut(match[1:len(match)-1], "|")
			switch value := strings.ReplaceAll(parts[name], "`", "'"); {
			case value == "" && inCommand:
				return cmp.Or(standIn, strings.ToUpper(name))
			case value == "":
				return cmp.Or(standIn, standIns[name], strings.ToUpper(name))
			case inCommand:
				return shellWord(value)
			default:
				return shortened(value)
			}
		})
	}
	return strings.Join(stretches, "`")
}

var (
	placeholder = regexp.MustCompile(`\{\w+(?:\|[^}]+)?\}`)
	plainWord   = regexp.MustCompile(`^[\w/.][\w/.:@+=,-]*$`)
)

// shellWord keeps a report's text from becoming a command, when someone pastes the remedy into a shell.
func shellWord(value string) string {
	if plainWord.MatchString(value) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}

func shortened(value string) string {
	const longest = 240
	if len(value) > longest {
		return strings.ToValidUTF8(value[:longest], "") + "…"
	}
	return value
}
