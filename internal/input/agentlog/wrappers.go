package agentlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// This file takes a log out of what other programs pack it in.

func unwrap(text string) string {
	text = strings.ReplaceAll(oneObjectALine(text), "\u00a0", " ")
	if strings.Contains(text, "NativeCommandError") || strings.Contains(text, "+ CategoryInfo") {
		text = powerShellError.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "Z 0") {
		text = gitLabMark.ReplaceAllString(gitLabContinuation.ReplaceAllString(text, ""), "$1 ")
	}
	return unpackAnsible(text)
}

var (
	// powerShellError is what PowerShell puts around a program's standard error.
	powerShellError = regexp.MustCompile(`(?m)^\S*puppet(?:\.bat)? : |^At .*:\d+ char:\d+\n(?:.*\n){1,6}?.*NativeCommandError.*\n(?: *\n)?|` +
		`^ *\+ CategoryInfo .*\n?(?:(?:.*\n){0,3}? *\+ FullyQualifiedErrorId.*\n?)?(?: *\+ PSComputerName.*\n?)?`)
	// GitLab marks a job's lines by their stream, and with a plus one that continues the line before.
	gitLabMark         = regexp.MustCompile(`(?m)^(\S+T\S+Z) [0-9a-f]{2}[OE](?: |$)`)
	gitLabContinuation = regexp.MustCompile(`\n\S+T\S+Z [0-9a-f]{2}[OE]\+`)
	ansibleResult      = regexp.MustCompile(`(?m)^(?:ok|changed|fatal|failed): \[(` + hostPattern + `).*?=> \{`)
)

// oneObjectALine unpacks a whole JSON list, such as PuppetDB's logs of a report.
// Any other text is left as it is.
func oneObjectALine(text string) string {
	var objects []json.RawMessage
	if json.Unmarshal([]byte(text), &objects) != nil {
		return text
	}
	var lines bytes.Buffer
	for _, object := range objects {
		_ = json.Compact(&lines, object) // It has just been decoded.
		lines.WriteByte('\n')
	}
	return lines.String()
}

// unpackAnsible rewrites each of a playbook's results as an ad-hoc command prints it.
func unpackAnsible(text string) string {
	var unpacked strings.Builder
	for {
		at := ansibleResult.FindStringSubmatchIndex(text)
		if at == nil {
			return unpacked.String() + text
		}
		host, object := text[at[2]:at[3]], text[at[1]-1:]
		unpacked.WriteString(text[:at[0]])

		var result map[string]json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(object))
		_ = decoder.Decode(&result) // One that is cut off stays in the text, and gives no output here.
		var stdout, stderr string
		for key, value := range result {
			switch name := strings.TrimSuffix(key[strings.LastIndexByte(key, '.')+1:], "_lines"); name {
			case "stdout":
				stdout = jsonText(value)
			case "stderr":
				stderr = jsonText(value)
			}
		}
		fmt.Fprintf(&unpacked, "%s | CHANGED | rc=0 >>\n%s\nSTDERR:\n%s\n\n", host, cmp.Or(stdout, jsonText(result["msg"])), stderr)
		text = object[decoder.InputOffset():]
	}
}

// jsonText reads a string, or a list of lines.
func jsonText(value json.RawMessage) string {
	lines := []string{""}
	if json.Unmarshal(value, &lines[0]) != nil {
		_ = json.Unmarshal(value, &lines) // Anything else is no output.
	}
	return strings.Join(lines, "\n")
}

// dockerLine takes a line out of the json-file log of a container.
func dockerLine(raw string) string {
	var record struct {
		Log string `json:"log"`
	}
	if !strings.HasPrefix(raw, `{"log":`) || json.Unmarshal([]byte(raw), &record) != nil {
		return raw
	}
	return strings.TrimRight(record.Log, "\r\n")
}
