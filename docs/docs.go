// Package docs holds the pages of the manual that Runtrail also shows, so that each is written once.
package docs

import (
	_ "embed"
	"regexp"
	"sync"

	"github.com/runtrail/runtrail/internal/base/human"
)

var (
	// Cookbook is cookbook.md, whose queries are the console's examples.
	//go:embed cookbook.md
	Cookbook string

	// OpenAPI describes the HTTP API.
	//go:embed openapi.yaml
	OpenAPI []byte
)

// Example is a question, and the query that answers it.
type Example struct {
	Question string `json:"question"`
	SQL      string `json:"sql"`
}

var example = regexp.MustCompile("(?ms)^### ([^\n]+)\n.*?^```sql\n(.*?)\n```")

// Examples returns the cookbook's queries, in its order.
var Examples = sync.OnceValue(func() (examples []Example) {
	for _, found := range example.FindAllStringSubmatch(Cookbook, -1) {
		examples = append(examples, Example{human.WithoutMarkdown(found[1]), found[2]})
	}
	return examples
})
