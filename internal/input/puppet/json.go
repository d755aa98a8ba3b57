package puppet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient takes what Ruby can write: a repeated key, and half of a character.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// jsonKinds tells JSON objects apart by a key that only the one kind has at its top.
var jsonKinds = []struct {
	key   string
	parse func([]byte) Document
}{
	{"facterversion", parseJSONFacts},
	{"resource_statuses", parseJSONReport},
	{"start_time", ParsePuppetDBReport},
	{"values", parseJSONFacts},
	{"host", parseJSONReport},
}

// jsonStart returns the offset of the first line that opens an object or a list
// of objects, or -1.
func jsonStart(input []byte) int {
	const space = " \t\r\n"
	offset := 0
	for line := range bytes.Lines(input) {
		if len(bytes.TrimLeft(line, space)) > 0 {
			rest := bytes.TrimPrefix(bytes.TrimLeft(input[offset:], space), []byte("["))
			rest, opens := bytes.CutPrefix(bytes.TrimLeft(rest, space), []byte("{"))
			if opens && bytes.HasPrefix(bytes.TrimLeft(rest, space), []byte(`"`)) {
				return offset
			}
		}
		offset += len(line)
	}
	return -1
}

// parseJSON reads one object, a list of them, or one a line.
func parseJSON(input []byte) (documents []Document) {
	start := jsonStart(input)
	if start < 0 {
		return nil
	}
	input = bytes.TrimSpace(withoutLastPrompt(input[start:]))
	if err := checkValues(input, ","); err != nil {
		return []Document{{Err: err}}
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(input), lenient)
	inList := input[0] == '['
	if inList {
		_, _ = decoder.ReadToken() // It is the bracket just seen.
	}
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' && decoder.InputOffset() < int64(len(input)) {
		begin := decoder.InputOffset()
		keys, err := readKeys(decoder)
		switch parse := jsonKind(keys); {
		case parse == nil && len(documents) == 0:
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
			return append(documents, Document{Err: cutOff("the JSON ends early")})
		case err != nil:
			return append(documents, Document{Err: damaged(err)})
		case parse == nil:
			documents = append(documents, Document{Err: fmt.Errorf("its JSON object %d is neither a report nor facts", len(documents)+1)})
		default:
			documents = append(documents, parse(bytes.TrimLeft(input[begin:decoder.InputOffset()], ", \t\r\n")))
		}
	}
	if _, err := decoder.ReadToken(); inList && err != nil {
		documents = append(documents, Document{Err: cutOff("the JSON list is not closed")})
	}
	return documents
}

// readKeys reads past a value. It returns as many of an object's keys as it can,
// so that a cut-off one is still known for what it is.
func readKeys(decoder *jsontext.Decoder) (keys []string, err error) {
	if decoder.PeekKind() != '{' {
		return nil, decoder.SkipValue()
	}
	keys = make([]string, 0, 32)
	for _, err = decoder.ReadToken(); err == nil; {
		var key jsontext.Token
		if key, err = decoder.ReadToken(); err != nil || key.Kind() == '}' {
			break
		}
		keys = append(keys, key.String())
		_, err = decoder.ReadValue()
	}
	return keys, err
}

// jsonKind returns the parser of an object with these keys, or nil.
func jsonKind(keys []string) func([]byte) Document {
	if slices.Contains(keys, "message") && slices.Contains(keys, "level") { // A line of a log, which can have a host too.
		return nil
	}
	for _, kind := range jsonKinds {
		if slices.Contains(keys, kind.key) {
			return kind.parse
		}
	}
	return nil
}

func parseJSONReport(object []byte) Document {
	var parsed report
	if err := json.Unmarshal(object, &parsed, lenient); err != nil {
		return Document{Err: damaged(err)}
	}
	if parsed.Logs == nil {
		return Document{Err: ErrNotReport}
	}
	return parsed.document()
}
