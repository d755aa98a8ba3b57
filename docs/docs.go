// Package docs holds the pages of the manual that Runtrail also shows, so that each is written once.
package docs

import _ "embed"

var (
	// Cookbook is cookbook.md, whose queries are the console's examples.
	//go:embed cookbook.md
	Cookbook string

	// Views is views.md, whose tables are the console's schema and the columns' comments.
	//go:embed views.md
	Views string

	// OpenAPI describes the HTTP API.
	//go:embed openapi.yaml
	OpenAPI []byte
)
