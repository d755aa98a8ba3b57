package puppet

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"golang.org/x/text/encoding/charmap"

	"github.com/runtrail/runtrail/internal/run"
)

const (
	reportTag = "!ruby/object:Puppet::Transaction::Report"
	factsTag  = "!ruby/object:Puppet::Node::Facts"
)

// untaggedYAML tells a document that has no Ruby tag by keys that it must have.
var untaggedYAML = []struct {
	keys  *regexp.Regexp
	parse func([]byte) Document
}{
	{regexp.MustCompile(`(?m)^(?:  )?(?:resource_statuses|report_format):`), parseYAMLReport},
	{regexp.MustCompile(`(?m)^(?:  )?version: *\n +(?:config|puppet):|^ +last_run: \d+\s*$`), parseSummary},
	{regexp.MustCompile(`(?m)^(?:  )?facterversion: `), parseYAMLFacts},
}

var firstKey = regexp.MustCompile(`(?m)^(?:---\s*$| *\w+:(?: |\s*$))`)

func parseYAML(input []byte) (documents []Document) {
	starts := taggedStarts(input)
	for i, start := range starts {
		end := len(input)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		parse := parseYAMLReport
		if bytes.HasPrefix(bytes.TrimLeft(input[start:], "- "), []byte(factsTag)) {
			parse = parseYAMLFacts
		}
		documents = append(documents, parse(withoutLastPrompt(input[start:end])))
	}
	if len(documents) > 0 || jsonStart(input) == 0 {
		return documents
	}
	first := firstKey.FindIndex(input)
	for _, kind := range untaggedYAML {
		if first != nil && kind.keys.Match(input) {
			return []Document{kind.parse(withoutLastPrompt(input[first[0]:]))}
		}
	}
	return nil
}

// taggedStarts returns the offsets of the lines that begin a report or facts.
func taggedStarts(input []byte) (starts []int) {
	for tag := 0; ; tag++ {
		skipped := bytes.IndexByte(input[tag:], '!')
		if tag += skipped; skipped < 0 {
			break
		}
		start := len(bytes.TrimSuffix(input[:tag], []byte("--- ")))
		if (start == 0 || input[start-1] == '\n') && (bytes.HasPrefix(input[tag:], []byte(reportTag)) || bytes.HasPrefix(input[tag:], []byte(factsTag))) {
			starts = append(starts, start)
		}
	}
	return starts
}

func withoutLastPrompt(document []byte) []byte {
	trimmed := bytes.TrimRight(document, " \n")
	if start := bytes.LastIndexByte(trimmed, '\n') + 1; len(trimmed)-start < longestPrompt && lastPrompt.Match(trimmed[start:]) {
		return document[:start]
	}
	return document
}

// shortEscape is the invalid \x1 that Puppet 2.7 and 3 write for a control
// character. An escaped backslash is matched so that it is skipped.
var shortEscape = regexp.MustCompile(`\\\\|\\x[[:xdigit:]]{1,2}`)

// loadYAML decodes one document into a new Value.
func loadYAML[Value any](document []byte) (*Value, error) {
	value := new(Value)
	tree, err := loadTree(document)
	if errors.Is(err, ErrTooLarge) {
		return nil, err
	}
	if err == nil {
		err = decodeTree(tree, value)
	}
	if err != nil {
		mended := shortEscape.ReplaceAllFunc(document, func(escape []byte) []byte {
			if len(escape) == len(`\x1`) {
				return slices.Concat([]byte(`\x0`), escape[2:])
			}
			return escape
		})
		if len(mended) > len(document) {
			return loadYAML[Value](mended)
		}
		return nil, damaged(err)
	}
	return value, nil
}

func decodeTree[Value any](tree *yaml.Node, value *Value) error {
	return tree.Load(value, yaml.WithUniqueKeys(false), yaml.WithPlugin(loaderlimits.New(loaderlimits.AliasNone())))
}

func damaged(err error) error {
	if badTime, ok := errors.AsType[*timeError](err); ok {
		return badTime
	}
	return fmt.Errorf("it is cut off or damaged (%w): copy the whole file again", err)
}

func parseYAMLReport(document []byte) Document {
	parsed, err := loadReport(document, pieceSize)
	if err == nil {
		err = parsed.checkWhole()
	}
	if err != nil {
		return Document{Err: err}
	}
	result := parsed.document()
	if result.Run != nil && number(parsed.Format) <= 2 {
		joinEscapedBytes(result.Run)
	}
	return result
}

// joinEscapedBytes mends text from Puppet before 2.7.20, which escapes each byte
// of a character, so that YAML takes them for as many Latin-1 characters.
func joinEscapedBytes(r *run.Run) {
	join := func(values ...*string) {
		for _, value := range values {
			if raw, err := charmap.ISO8859_1.NewEncoder().String(*value); err == nil && utf8.ValidString(raw) {
				*value = raw
			}
		}
	}
	for i := range r.Logs {
		join(&r.Logs[i].Source, &r.Logs[i].Message)
	}
	for i := range r.ResourceEvents {
		event := &r.ResourceEvents[i]
		join(&event.Resource, &event.Previous, &event.Desired, &event.Message)
	}
}
