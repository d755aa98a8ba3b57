package puppet

import (
	"bytes"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// The library is slow, and makes a tree that is some thirty times as large as its text. So it gets a report's two lists a piece at a time,
// without the unchanged resources. A cut in the wrong place, such as within quotes, leaves a piece that it refuses, and then it gets the whole.

const (
	pieceSize = 64 << 10
	// standIn takes a list's place. If the library does not find it there, then the list was part of a quoted text.
	standIn = "Runtrail[the list is read in pieces]"
)

// longList is how Ruby writes one of the two. begins tells the first line of an entry.
type longList struct {
	heading, standIn string
	begins           func(line []byte) bool
}

var (
	logList      = longList{"\nlogs:\n", "- message: " + standIn + "\n", func(line []byte) bool { return bytes.HasPrefix(line, []byte("- ")) }}
	resourceList = longList{"\nresource_statuses:\n", "  " + standIn + ": {}\n", beginsResource}
)

// loadReport gives what the library would for the whole document.
func loadReport(document []byte, size int) (*report, error) {
	if err := checkYAMLValues(document); err != nil {
		return nil, err
	}
	if parsed := loadInPieces(document, size); parsed != nil {
		return parsed, nil
	}
	return loadYAML[report](document) // Also so that an error has the file's own line.
}

// loadInPieces returns nil if only the whole document can tell what it says.
func loadInPieces(document []byte, size int) *report {
	var unchanged []unchangedResource
	rest, resources := resourceList.cutOut(document, size, func(text []byte) int {
		one, length := readUnchanged(text)
		if length > 0 {
			unchanged = append(unchanged, one)
		}
		return length
	})
	rest, logs := logList.cutOut(rest, size, func([]byte) int { return 0 })
	parsed, err := loadYAML[report](rest)
	if err != nil || len(logs) > 0 && !parsed.takeLogs(logs) || len(resources)+len(unchanged) > 0 && !parsed.takeResources(resources, unchanged) {
		return nil
	}
	return parsed
}

// cutOut offers each entry to read, which returns the length that it has read, or 0. The pieces have the other entries.
func (l longList) cutOut(document []byte, size int, read func(text []byte) int) (rest []byte, pieces [][]byte) {
	head, body, _ := bytes.Cut(document, []byte(l.heading))
	if !l.begins(body) {
		return document, nil
	}
	start, end := 0, 0
	for end < len(body) && (body[end] == ' ' || body[end] == '\n' || l.begins(body[end:])) {
		length := read(body[end:])
		if end > start && (length > 0 || end-start >= size && l.begins(body[end:])) {
			pieces, start = append(pieces, body[start:end]), end
		}
		if end += length; length > 0 {
			start = end
		} else {
			end += len(firstLine(body[end:]))
		}
	}
	if end > start {
		pieces = append(pieces, body[start:end])
	}
	return slices.Concat(head, []byte(l.heading+l.standIn), body[end:]), pieces
}

// load returns nil for a piece that may not mean the same on its own.
func (l longList) load(piece []byte) *report {
	var part report
	tree, err := loadTree(append([]byte(l.heading), piece...))
	if err != nil || len(tree.Content) != 1 || len(tree.Content[0].Content) != 2 || hasAnchor(tree) || decodeTree(tree, &part) != nil {
		return nil
	}
	return &part
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func (p *report) takeLogs(pieces [][]byte) bool {
	if len(p.Logs) != 1 || p.Logs[0].Message != standIn {
		return false
	}
	parts := make([][]logEntry, len(pieces))
	for i, piece := range pieces {
		part := logList.load(piece)
		if part == nil {
			return false
		}
		parts[i] = part.Logs
	}
	p.Logs = slices.Concat(parts...)
	return len(p.Logs) > 0
}

// takeResources also refuses a resource that is there twice.
func (p *report) takeResources(pieces [][]byte, unchanged []unchangedResource) bool {
	if _, found := p.ResourceStatuses[standIn]; !found || len(p.ResourceStatuses) != 1 {
		return false
	}
	count := len(unchanged)
	p.ResourceStatuses = make(map[text]resourceStatus, count)
	for _, one := range unchanged {
		p.ResourceStatuses[text(one.name)] = resourceStatus{EvaluationTime: text(one.seconds)}
	}
	for _, piece := range pieces {
		part := resourceList.load(piece)
		if part == nil {
			return false
		}
		count += len(part.ResourceStatuses)
		maps.Copy(p.ResourceStatuses, part.ResourceStatuses)
	}
	return len(p.ResourceStatuses) == count
}
