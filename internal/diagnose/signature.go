package diagnose

import (
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

const maxSignatureLength = 400

// variableParts are what differs when two nodes meet the same error. They are replaced in this order.
var variableParts = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`^Error (?:400|500) on SERVER: (?:Server Error: )?|Failed when searching for node \S+: |Evaluation Error: (?:Error while evaluating [^,]*, )?| on node \S+\s*$| \(corrective\)$`), ""},
	{regexp.MustCompile(`\?\S+=\S+`), ""},
	{regexp.MustCompile(`(?:/[\w.-]+)*/environments/[\w-]+/|, line: \d+(?:, column: \d+)?`), ""},
	{regexp.MustCompile(`\{(?:md5|sha\d+)\}\w+|` + uuid.String() + `|\b0x[0-9a-f]+\b|\b[0-9a-f]{12,}\b`), "<id>"},
	{regexp.MustCompile(`\b(puppet|d)[\w-]*\d{8}-\d+-\w+`), "<temporary>"},
	{regexp.MustCompile(`\s+`), " "},
}

var (
	// number leaves out the digits of a name such as libssl3.
	number = regexp.MustCompile(`\b\d+(?:[.:-]\d+)*\b`)
	// httpStatuses are the numbers that tell one error from another.
	httpStatuses = []string{"400", "401", "403", "404", "407", "429", "500", "502", "503", "504"}
)

func signatureOf(certname string, e Event) string {
	switch {
	case e.isOfResource():
		return signature(certname, e.Subject) + ": " + signature(certname, e.Message)
	case e.Type == EventFactError:
		return signature(certname, e.Subject+": "+e.Message)
	}
	return signature(certname, e.Message)
}

func signature(certname, message string) string {
	if short, _, _ := strings.Cut(certname, "."); short != "" {
		message = replaceWord(replaceWord(message, certname), short)
	}
	masked, known := recentlyMasked.Get(message)
	if !known {
		if masked = mask(message); len(message) <= 4*maxSignatureLength {
			recentlyMasked.Add(strings.Clone(message), masked)
		}
	}
	return masked
}

// recentlyMasked spares most of the work, since many nodes have the same error. It fails only for a bad size.
var recentlyMasked, _ = lru.New[string, string](1024)

func mask(message string) string {
	for _, part := range variableParts {
		message = part.pattern.ReplaceAllString(message, part.with)
	}
	message = number.ReplaceAllStringFunc(strings.TrimSpace(message), func(digits string) string {
		if slices.Contains(httpStatuses, digits) {
			return digits
		}
		return "<n>"
	})
	return strings.ToValidUTF8(message[:min(len(message), maxSignatureLength)], "")
}

var hostName = regexp.MustCompile(`[[:alnum:]]+(?:[.-][[:alnum:]]+)*`)

// replaceWord leaves a name alone where it is only part of a word, as db is of mongodb.
func replaceWord(message, name string) string {
	if !strings.Contains(message, name) {
		return message
	}
	return hostName.ReplaceAllStringFunc(message, func(word string) string {
		if rest, ok := strings.CutPrefix(word, name); ok && (rest == "" || rest[0] == '.') {
			return "<node>" + rest
		}
		return word
	})
}

// InFull returns a run's own words for the problem, if its message has lost something from them that is not the node's name.
func (p Problem) InFull(example *Summary) string {
	masked := signature(example.Certname, example.CauseMessage)
	if strings.Contains(masked, "<n>") && strings.HasSuffix(p.Message, masked) {
		return example.CauseMessage
	}
	return ""
}
