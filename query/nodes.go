package query

import (
	"context"
	"time"
)

// Node is a row of the nodes view.
type Node struct {
	Certname string `ch:"certname"`
	// Environment is that of the last fresh catalog, if there has been one.
	Environment        string            `ch:"environment"`
	Status             string            `ch:"status"`
	PuppetVersion      string            `ch:"puppet_version"`
	LastRunID          string            `ch:"last_run_id"`
	FirstRunAt         time.Time         `ch:"first_run_at"`
	LastRunAt          time.Time         `ch:"last_run_at"`
	LastFreshCatalogAt *time.Time        `ch:"last_fresh_catalog_at"`
	Runs               uint64            `ch:"runs"`
	Labels             map[string]string `ch:"labels"`
}

const selectNodes = `
	SELECT certname, environment, status, puppet_version, last_run_id, first_run_at, last_run_at, last_fresh_catalog_at, runs, labels
	FROM nodes `

// Node returns one node, or [ErrNotFound].
func (s *Store) Node(ctx context.Context, certname string) (Node, error) {
	return selectOne[Node](ctx, s, "the node", selectNodes+`WHERE certname = ?`, certname)
}

// NodeFilter picks a page of nodes.
type NodeFilter struct {
	// Search is any part of the name, in any case.
	Search string
	// After is the last name of the previous page.
	After string
	Limit int
}

// Nodes returns nodes by name.
func (s *Store) Nodes(ctx context.Context, filter NodeFilter) ([]Node, error) {
	return selectAll[Node](ctx, s, "the nodes", selectNodes+`
		WHERE certname > ? AND positionCaseInsensitive(certname, ?) > 0 ORDER BY certname LIMIT ?`,
		filter.After, filter.Search, filter.Limit)
}
