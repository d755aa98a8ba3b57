package agentlog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// hunk is what is left of a diff that Puppet shows for a file. A managed file can
// hold anything: a command that runs Puppet, or lines that look like its own.
type hunk struct{ before, after int }

var hunkHeader = regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// takes reports whether a line belongs to a diff, and counts it off.
func (h *hunk) takes(p pasted) bool {
	if groups := hunkHeader.FindStringSubmatch(p.text); groups != nil {
		h.before, _ = strconv.Atoi(cmp.Or(groups[1], "1"))
		h.after, _ = strconv.Atoi(cmp.Or(groups[2], "1"))
		return true
	}
	switch {
	case h.before <= 0 && h.after <= 0:
		return false
	case strings.HasPrefix(p.text, "+") && h.after > 0:
		h.after--
	case strings.HasPrefix(p.text, "-") && h.before > 0:
		h.before--
	case strings.HasPrefix(p.text, `\ No newline`):
	case p.indent != "" && !strings.Contains(p.text, "/Stage[") || p.text == "":
		h.before, h.after = h.before-1, h.after-1
	default: // Whoever pasted it left out the rest.
		*h = hunk{}
		return false
	}
	return true
}
