package puppet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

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
	decoder := json.NewDecoder(bytes.NewReader(input))
	inList := input[0] == '['
	if inList {
		_, _ = decoder.Token() // It is the bracket just seen.
	}
	for decoder.More() {
		rest := input[decoder.InputOffset():]
		var object json.RawMessage
		err := decoder.Decode(&object)
		switch parse := jsonKind(rest); {
		case parse == nil && len(documents) == 0:
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
			return append(documents, Document{Err: cutOff("the JSON ends early")})
		case err != nil:
			return append(documents, Document{Err: damaged(err)})
		case parse == nil:
			documents = append(documents, Document{Err: fmt.Errorf("its JSON object %d is neither a report nor facts", len(documents)+1)})
		default:
			documents = append(documents, parse(object))
		}
	}
	if _, err := decoder.Token(); inList && err != nil {
		documents = append(documents, Document{Err: cutOff("the JSON list is not closed")})
	}
	return documents
}

// jsonKind returns the parser of the object that a text starts with. It reads as
// many keys as it can, so that a cut-off object is still known for what it is.
func jsonKind(input []byte) func([]byte) Document {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimLeft(input, ", \t\r\n")))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil
	}
	keys := map[json.Token]bool{}
	for value := new(json.RawMessage); decoder.More(); {
		key, err := decoder.Token()
		keys[key] = true
		if err != nil || decoder.Decode(value) != nil {
			break
		}
	}
	if keys["message"] && keys["level"] { // A line of a log, which can have a host too.
		return nil
	}
	for _, kind := range jsonKinds {
		if keys[kind.key] {
			return kind.parse
		}
	}
	return nil
}

func parseJSONReport(object []byte) Document {
	var parsed report
	if err := json.Unmarshal(object, &parsed); err != nil {
		return Document{Err: damaged(err)}
	}
	if parsed.Logs == nil {
		return Document{Err: ErrNotReport}
	}
	return parsed.document()
}
