package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func anchorsOf(page []byte) (anchors []string) {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(string(match[1]), "")), " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhereAndTheReadmeToEveryPage(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	readme, _ := os.ReadFile("../README.md")
	for _, page := range pages {
		if !strings.Contains(string(readme), "(docs/"+page+")") {
			t.Errorf("the README does not lead to %s", page)
		}
	}
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md") {
		content, _ := os.ReadFile(page)
		for _, match := range link.FindAllStringSubmatch(string(content), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			if there, _ := os.ReadFile(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(there), anchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
