package redact

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/diagnose/puppetmsg"
	"github.com/runtrail/runtrail/internal/run"
)

// maxLearned bounds the work for a run that is full of secrets.
const maxLearned = 200

// cleaning is the redaction of one run, whose texts shed light on one another.
type cleaning struct {
	Rules
	// learned has what to put in the place of each secret found, wherever else it stands without a name.
	learned map[string]string
	// dropped has the mark for each message that went with its neighbours. An event can repeat one.
	dropped map[string]string
}

// Run changes a run in place. It leaves alone what the run is known and grouped by: its node, ids, environment and versions of Puppet.
func (r Rules) Run(one *run.Run) {
	c := &cleaning{r, map[string]string{}, map[string]string{}}
	if !r.KeepDiffs {
		one.Logs = c.dropLines(one.Logs, linesOfDiff, droppedDiff)
	}
	if !r.KeepSecrets {
		one.Logs = c.dropLines(one.Logs, linesOfSecrets, replacement)
		c.hideSettings(one)
	}
	for i, event := range one.ResourceEvents {
		if mark, dropped := c.dropped[event.Message]; dropped {
			one.ResourceEvents[i].Message = mark
		}
	}
	learn := c.learn
	for _, text := range []*string{&one.ConfigurationVersion, &one.ServerUsed, &one.Producer} {
		*text = c.text(*text, learn)
	}
	eachText(one, func(text *string, _ bool, _ *run.Log) { *text = c.text(*text, learn) })
	if len(c.learned) > 0 {
		c.hideLearned(one)
	}
}

// eachText says of each whether it names something, and gives its line if it is of one.
func eachText(one *run.Run, visit func(text *string, isName bool, of *run.Log)) {
	for i := range one.Logs {
		line := &one.Logs[i]
		visit(&line.Message, false, line)
		visit(&line.Source, true, line)
		visit(&line.Manifest, true, line)
		for i := range line.Tags { // A resource's title is one of its tags.
			visit(&line.Tags[i], true, line)
		}
	}
	for i := range one.ResourceEvents {
		event := &one.ResourceEvents[i]
		visit(&event.Resource, true, nil)
		visit(&event.Manifest, true, nil)
		for i := range event.ContainmentPath {
			visit(&event.ContainmentPath[i], true, nil)
		}
		for _, text := range []*string{&event.Previous, &event.Desired, &event.Message} {
			visit(text, false, nil)
		}
	}
	for i := range one.Slowest {
		visit(&one.Slowest[i].Resource, true, nil)
	}
}

// dropLines leaves one line with a mark for each stretch that pick wants dropped from a resource's output.
func (c *cleaning) dropLines(logs []run.Log, pick func(output []run.Log) []bool, mark string) []run.Log {
	kept := logs[:0]
	for len(logs) > 0 {
		output := logs[:outputLength(logs)]
		logs = logs[len(output):]
		drop := pick(output)
		for i, line := range output {
			if drop == nil || !drop[i] {
				kept = append(kept, line)
				continue
			}
			if c.dropped[line.Message] = mark; i == 0 || !drop[i-1] {
				line.Message = mark + pathBesideTitle(line)
				kept = append(kept, line)
			}
		}
	}
	delete(c.dropped, "")
	return kept
}

// pathBesideTitle keeps the path from a diff's header, which is the only place that has it for a file with a title of its own.
func pathBesideTitle(line run.Log) string {
	resource, _ := puppetmsg.SplitSource(line.Source)
	if path := puppetmsg.PathOfFile(line.Message); path != "" && strings.HasPrefix(resource, "File[") && resource != "File["+path+"]" {
		return " of " + path
	}
	return ""
}

// outputLength counts the first line with those of its resource that follow, up to Puppet's word on how that fared.
func outputLength(logs []run.Log) int {
	isOutput := func(line run.Log) bool {
		return line.Source == logs[0].Source && strings.Contains(line.Source, "]") && !puppetmsg.TellsOutcome(line.Message)
	}
	n := 1
	for n < len(logs) && isOutput(logs[n]) && (n > 1 || isOutput(logs[0])) {
		n++
	}
	return n
}

var (
	beginsKey   = regexp.MustCompile(keyBegins + `\s*$`)
	lineOfKey   = regexp.MustCompile(`^\s*(?:[\w+/=]*|[A-Z][\w-]+: .*)\s*$`)
	beginsBlock = regexp.MustCompile(`^[ \t-]*([\w.:-]+)` + blockBegins + `$`)
	withinBlock = regexp.MustCompile(`^[ \t]+` + lineOfBlock + `$`)
)

// linesOfSecrets picks those of a private key between its first and its last, and those of a value below its name.
func linesOfSecrets(output []run.Log) (drop []bool) {
	if len(output) == 1 {
		return nil
	}
	var within *regexp.Regexp
	for _, line := range output {
		isWithin := within != nil && within.MatchString(line.Message)
		if drop = append(drop, isWithin); isWithin {
			continue
		}
		if name := beginsBlock.FindStringSubmatch(line.Message); name != nil && secrecyOf(name[1]) > public {
			within = withinBlock
		} else if within = nil; beginsKey.MatchString(line.Message) {
			within = lineOfKey
		}
	}
	return drop
}

func (c *cleaning) hideSettings(one *run.Run) {
	for i := range one.Logs {
		line := &one.Logs[i]
		if isSecret := secretValues(puppetmsg.SplitSource(line.Source)); isSecret != nil {
			line.Message = c.withoutValues(line.Message, isSecret)
		}
	}
	for i := range one.ResourceEvents {
		event := &one.ResourceEvents[i]
		isSecret := secretValues(event.Resource, event.Property)
		if isSecret == nil {
			continue
		}
		event.Message = c.withoutValues(event.Message, isSecret)
		for _, value := range []*string{&event.Previous, &event.Desired} {
			if isSecret(*value) {
				c.learn(*value)
				*value = replacement
			}
		}
	}
}

func (c *cleaning) withoutValues(message string, isSecret func(string) bool) string {
	values := changedValues(message, isSecret)
	for _, value := range values {
		c.learn(value.of(message))
		// Puppet logs this failure once more, without the resource.
		c.learnAs(puppetmsg.CouldNotSet(value.of(message)), puppetmsg.CouldNotSet(replacement))
	}
	return replaceSpans(message, values)
}

// learn passes over a secret such as "postgres". To hide every such word would spoil the run, and give the secret away.
func (c *cleaning) learn(secret string) {
	if isUnlikeAWord(secret) && !strings.Contains(secret, replacement) {
		c.learnAs(secret, replacement)
		c.learnAs(strings.ToLower(secret), replacement) // As in a tag.
	}
}

func (c *cleaning) learnAs(secret, instead string) {
	if len(c.learned) < maxLearned {
		c.learned[secret] = instead
	}
}

// slug is how people name things. One that was taken for a secret by mistake must not spread to paths and titles.
var slug = regexp.MustCompile(`^[a-z0-9]+(?:[-_.][a-z0-9]+)+$`)

// hideLearned leaves alone the lines that the diagnosis rests on, in which a secret could only stand by chance.
func (c *cleaning) hideLearned(one *run.Run) {
	var all, butSlugs []string
	for _, secret := range slices.SortedFunc(maps.Keys(c.learned), func(a, b string) int { return len(b) - len(a) }) {
		if all = append(all, secret, c.learned[secret]); !slug.MatchString(secret) {
			butSlugs = append(butSlugs, secret, c.learned[secret])
		}
	}
	inMessages, inNames := strings.NewReplacer(all...), strings.NewReplacer(butSlugs...)
	eachText(one, func(text *string, isName bool, of *run.Log) {
		hide := inMessages
		if isName {
			hide = inNames
		}
		if hidden := hide.Replace(*text); hidden != *text && (of == nil || !puppetmsg.IsOwn(*of)) {
			*text = hidden
		}
	})
}
