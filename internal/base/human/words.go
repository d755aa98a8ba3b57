package human

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var wording = map[string]string{
	"enc":            "classifier",
	"dns":            "DNS",
	"hiera_key":      "Hiera key",
	"err":            "error",
	"noop":           "no-op",
	"puppet_version": "agent",
	"code_commit":    "commit",
	"late_for_churn": "late only for churn",
}

// Words turns a name from the views into what a page calls it.
func Words(name string) string {
	if label, ok := strings.CutPrefix(name, "labels."); ok {
		return label
	}
	return cmp.Or(wording[name], strings.ReplaceAll(name, "_", " "))
}

// Percent words a share of 1.
func Percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

var markup = regexp.MustCompile("`|\\[([^]]*)\\]\\([^)]*\\)")

// WithoutMarkdown leaves the text of links and code.
func WithoutMarkdown(text string) string { return markup.ReplaceAllString(text, "$1") }
