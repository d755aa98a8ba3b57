package diagnose

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/diagnose/reasons"
)

// This file decides which errors are one problem. It keeps what is known to be stable, because no list could have all that varies:
// the reason, the parts that the catalogue names for it, and for a broad reason the error's everyday words.
// It looks at one error alone, so a problem's id does not depend on what else has arrived.

// ProblemOf returns the problem of an error or a fallback of the run.
func (s *Summary) ProblemOf(e Event) Problem {
	switch {
	case e.isOfResource():
		return s.problemFrom(reasons.FromResource, e)
	case e.Type == EventFactError:
		return s.problemFrom(reasons.FromFact, e)
	case puppetmsg.IsOfServer(e.Message):
		return s.problemFrom(reasons.FromServer, e)
	}
	return s.problemFrom(reasons.FromAgent, e)
}

func (s *Summary) problemFrom(origin reasons.Origin, e Event) Problem {
	p := Problem{Cause: e.Cause, Reason: e.reason(), Manifest: e.Manifest, Evidence: e.Evidence, Message: signatureOf(s.Certname, e)}
	said := reasons.Error{
		Text: e.text(), Manifest: e.Manifest, Node: s.Certname, Environment: s.Environment,
		BeforePuppet4: ParseVersion(s.PuppetVersion).Before(Version{4, 0, 0}),
	}
	if code := puppetmsg.EnvironmentOfCode(e.Manifest); code != "" {
		said.Environment = code
	}
	if origin == reasons.FromResource || origin == reasons.FromFact {
		said.Subject = e.Subject
	}
	reason := reasons.Named(p.Reason)
	if reason == nil {
		reason = reasons.UnknownFrom(origin)
	}
	parts, key := reason.Parts(said), []string{p.Reason}
	for _, name := range reason.By {
		if name == reasons.ByWords {
			key = append(key, everydayWords(s.Certname, e)...)
		} else {
			key = append(key, stableName(s.Certname, name, parts[name]))
		}
	}
	p.Fingerprint, p.Remedy = fingerprint(key), reason.RemedyFor(said)
	return p
}

func fingerprint(key []string) uint64 {
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return binary.BigEndian.Uint64(sum[:])
}

var (
	// generated are the forms that no author gives a name: addresses, times, ids and the ends of temporary files.
	generated = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b|[0-9a-f]{0,4}(?::[0-9a-f]{1,4}|:){2,7}:[0-9a-f]{1,4}\b|\d{4}-\d\d-\d\d(?:[t _][\d:.]+z?)?|` +
		`\d{8}-\d+-\w+|/te?mp/\S+|` + uuid.String() + `|\b[0-9a-f]*\d[0-9a-f]{6,}\b`)
	codeFolder = regexp.MustCompile(`(?:/[\w.-]+)*/environments/[\w-]+/`)
)

// stableName is for a part of an error: a resource, a class, a file or the like.
// Numbers do not count in it, but in a package's or a service's, where they are part of the name.
func stableName(certname, part, name string) string {
	// A host is often called after its package, its service or its class, so a short name that could be one of those stays.
	short, _, isQualified := strings.Cut(strings.ToLower(certname), ".")
	isSoftware := strings.HasPrefix(name, "Package[") || strings.HasPrefix(name, "Service[")
	switch {
	case !isSoftware && part != "package" && part != "name" && (strings.ContainsAny(short, digits) || strings.Contains(name, strings.ToUpper(short))):
		name = withoutNode(certname, name)
	case isQualified:
		name = strings.ReplaceAll(strings.ToLower(name), strings.ToLower(certname), "<node>")
	}
	name = codeFolder.ReplaceAllString(strings.ToLower(name), "")
	if members := strings.Split(name+"]", " => "); len(members) > 1 { // A cycle can be told from any of its members.
		name = strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), " ")
	}
	if isSoftware {
		return name
	}
	return number.ReplaceAllString(generated.ReplaceAllString(name, "*"), "*")
}

const digits = "0123456789"

// withoutNode returns the text in lower case, since Windows and Kerberos spell a node in capitals.
func withoutNode(certname, text string) string {
	text, certname = strings.ToLower(text), strings.ToLower(certname)
	short, _, _ := strings.Cut(certname, ".")
	if short == "" {
		return text
	}
	if strings.ContainsAny(short, digits) { // Such a name is no word, so it can be taken out of a longer one.
		return strings.NewReplacer(certname, "<node>", short, "<node>").Replace(text)
	}
	return replaceWord(replaceWord(text, certname), short)
}

//go:embed everyday_words.txt
var wordList string

// vocabulary has the words in which programs say what is wrong. It has no names, days or colours, nor other words that serve as values.
var vocabulary = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(wordList) {
		words[word] = true
	}
	return words
})

var (
	// errorCode finds the few numbers that say what is wrong.
	errorCode = regexp.MustCompile(`(?i)(?:returned error:|HTTP(?: error|/[\d.]+)?|status(?: code)?:?) ([45]\d\d)\b|\bORA-(\d{5})\b`)
	quoted    = regexp.MustCompile("(?:^|\\W)(?:['`][^']*'|\"[^\"]*\")")
	// frame is what Puppet puts around an error, which differs with what it was doing at the time.
	frame = regexp.MustCompile(`(?s)^.*?(?:change from .*? failed|Failed to call refresh|Could not (?:evaluate|restart)|Error while evaluating [^,]*|Server Error|on SERVER)[:,] |\(file: .*| on node \S+\s*$| \(corrective\)$`)
)

// everydayWords returns the set of those in an error's deciding line.
func everydayWords(certname string, e Event) (words []string) {
	line := e.Evidence
	if line == "" {
		for line, _, _ = strings.Cut(strings.TrimSpace(e.Message), "\n\n"); frame.MatchString(line); {
			line = frame.ReplaceAllString(line, "")
		}
		line = line[puppetmsg.OutputAt(line):]
	}
	for word := range strings.FieldsSeq(quoted.ReplaceAllString(withoutNode(certname, line), " ")) {
		if word = strings.Trim(word, ".,:;!?()[]"); vocabulary()[word] {
			words = append(words, word)
		}
	}
	if code := errorCode.FindStringSubmatch(line); code != nil {
		words = append(words, code[1]+code[2])
	}
	slices.Sort(words)
	return slices.Compact(words)
}
