package puppetdb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/runtrail/runtrail/internal/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

const nodesPerPage = 500

type node struct {
	Certname string    `json:"certname"`
	FactsAt  time.Time `json:"facts_timestamp"`
}

type fact struct {
	Certname string          `json:"certname"`
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value"`
}

// copyLabels takes the nodes whose facts are newer than the last pass. One that a
// shifting page misses comes with its next run.
func (c *Copier) copyLabels(ctx context.Context) error {
	newest, filter := c.newestFacts, clause{"null?", "facts_timestamp", false}
	if !newest.IsZero() {
		filter = clause{">", "facts_timestamp", timeLiteral(newest)}
	}
	for offset := 0; ; offset += nodesPerPage {
		nodes, err := query[node](ctx, c.From, "nodes", request{
			Query:   clause{"extract", []string{"certname", "facts_timestamp"}, filter},
			OrderBy: []ordering{{"certname", "asc"}}, Limit: nodesPerPage, Offset: offset,
		})
		if err == nil && len(nodes) > 0 {
			err = c.copyLabelsOf(ctx, nodes)
		}
		if err != nil {
			return err
		}
		for _, n := range nodes {
			if n.FactsAt.After(newest) {
				newest = n.FactsAt
			}
		}
		if len(nodes) < nodesPerPage {
			c.newestFacts = newest
			return nil
		}
	}
}

func (c *Copier) copyLabelsOf(ctx context.Context, nodes []node) error {
	var certnames []string
	for _, n := range nodes {
		certnames = append(certnames, n.Certname)
	}
	facts, err := query[fact](ctx, c.From, "facts", request{Query: clause{
		"and", clause{"in", "certname", clause{"array", certnames}}, clause{"in", "name", clause{"array", puppet.FactNames(c.Labels)}},
	}})
	if err != nil {
		return err
	}
	values := map[string]map[string]json.RawMessage{}
	for _, f := range facts {
		if values[f.Certname] == nil {
			values[f.Certname] = map[string]json.RawMessage{}
		}
		values[f.Certname][f.Name] = f.Value
	}
	for _, n := range nodes {
		labels, origin := puppet.NewFacts(n.Certname, n.FactsAt, values[n.Certname]).Labels(c.Labels), "PuppetDB's facts of "+n.Certname
		if err := labels.Validate(); err != nil {
			c.To.Reject(origin, err)
		} else if err := c.To.Add(ctx, origin, queue.Record{Labels: labels}); err != nil {
			return err
		}
	}
	return c.To.Flush(ctx)
}
