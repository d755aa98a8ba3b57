package agentlog

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Damage names the records of a JSON log that [Parse] could not read, or is nil.
// Any one of them can be the warning that a finding rests on.
func Damage(text []byte) error {
	var (
		isJSONLog bool
		damaged   []int
		number    int
	)
	for raw := range strings.Lines(string(text)) {
		number++
		record := strings.TrimRight(strings.TrimSpace(raw), afterRecord)
		switch {
		case !strings.HasPrefix(record, `{"`):
		case !json.Valid([]byte(record)):
			damaged = append(damaged, number)
		case !isJSONLog: // A text log can quote JSON, and wrap it.
			_, isRecord := parseJSONLine(record)
			isJSONLog = isRecord || dockerLine(record) != record
		}
	}
	if !isJSONLog || len(damaged) == 0 {
		return nil
	}
	return fmt.Errorf("line %d is cut off or damaged JSON (%d in all), so a finding may be missing: copy the whole file again", damaged[0], len(damaged))
}
