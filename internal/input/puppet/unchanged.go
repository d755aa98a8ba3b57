package puppet

import "bytes"

// Nearly all of a YAML report is resources without events, of which only the name and the time are kept. Ruby writes those in one
// regular form, which this file reads. A resource with anything else in it, such as a wrapped line, an escape or an anchor, is left to the library.

const (
	statusTag = " !ruby/object:Puppet::Resource::Status"
	// longestKey is where YAML ends a key that has no "?" before it.
	longestKey = 1000
)

type unchangedResource struct{ name, seconds []byte }

func firstLine(text []byte) []byte {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

func beginsResource(text []byte) bool {
	return len(text) > 2 && text[0] == ' ' && text[1] == ' ' && text[2] >= 'A' && text[2] <= 'Z'
}

// readUnchanged returns the length 0 unless the text begins with a whole resource in the regular form.
func readUnchanged(text []byte) (one unchangedResource, length int) {
	if !beginsResource(text) {
		return one, 0
	}
	line := firstLine(text)
	name, isKey := bytes.CutSuffix(bytes.TrimSuffix(bytes.TrimSuffix(line[2:], []byte("\n")), []byte(statusTag)), []byte(":"))
	if !isKey || len(name) > longestKey || name[len(name)-1] != ']' || !isPlain(name) {
		return one, 0
	}
	var takesItems, hasEvents, timed bool
	for length = len(line); bytes.HasPrefix(text[length:], []byte("    ")); length += len(line) {
		line = firstLine(text[length:])
		entry := bytes.TrimSuffix(line[4:], []byte("\n"))
		if item, isItem := bytes.CutPrefix(entry, []byte("- ")); isItem && takesItems && isSimple(item) {
			continue
		}
		key, value, isEntry := cutEntry(entry)
		switch takesItems = len(value) == 0; {
		case !isEntry:
			return one, 0
		case string(key) == "events" && string(value) == "[]":
			hasEvents = true
		case string(key) == "events", !takesItems && !isSimple(value) && string(value) != "[]":
			return one, 0
		case string(key) == "evaluation_time" && (timed || !takesItems && !isPlain(value)):
			return one, 0
		case string(key) == "evaluation_time":
			one.seconds, timed, takesItems = value, true, false
		}
	}
	// What follows must begin the next resource or the report's next key, or else it could go on with this one.
	if next := bytes.TrimPrefix(text[length:], []byte("  ")); !hasEvents || len(next) == 0 || !isLetter(next[0]) && next[0] != '?' && next[0] != '"' && next[0] != '\'' {
		return one, 0
	}
	one.name = name
	return one, length
}

// cutEntry takes a line such as "line: 4" or "tags:". An empty value is a null, or has its items on the next lines.
func cutEntry(line []byte) (key, value []byte, isEntry bool) {
	end := 0
	for end < len(line) && (line[end] >= 'a' && line[end] <= 'z' || line[end] == '_') {
		end++
	}
	if end == 0 || end > longestKey || end == len(line) || line[end] != ':' {
		return nil, nil, false
	}
	value, isSpaced := bytes.CutPrefix(line[end+1:], []byte(" "))
	return line[:end], value, isSpaced || len(value) == 0
}

// isSimple reports whether a value is a plain or quoted one that certainly ends with its line.
func isSimple(value []byte) bool {
	if len(value) < 2 || value[0] != '"' && value[0] != '\'' {
		return isPlain(value)
	}
	for _, c := range value[1 : len(value)-1] {
		if c < ' ' || c > '~' || c == '\\' || c == value[0] {
			return false
		}
	}
	return value[len(value)-1] == value[0]
}

func isPlain(value []byte) bool {
	if len(value) == 0 || !isLetter(value[0]) && (value[0] < '0' || value[0] > '9') && value[0] != '/' && value[0] != '_' {
		return false
	}
	for i, c := range value {
		if c <= ' ' && (c < ' ' || i+1 == len(value) || value[i-1] == ':' || value[i+1] == '#') || c > '~' {
			return false
		}
	}
	return value[len(value)-1] != ':'
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
