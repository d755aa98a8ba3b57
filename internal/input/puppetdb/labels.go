package puppetdb

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/runtrail/runtrail/internal/input/puppet"
	"github.com/runtrail/runtrail/internal/queue"
)

const nodesPerPage = 500

type node struct {
	Certname string    `json:"certname"`
	FactsAt  time.Time `json:"timestamp"`
}

type fact struct {
	Certname string          `json:"certname"`
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value"`
}

// copyLabels takes the nodes whose facts have changed. It asks for fact sets, of which
// there is one for each node, because a query of nodes can be joined to all reports.
func (c *Copier) copyLabels(ctx context.Context) error {
	nodes, err := query[node](ctx, c.From, "factsets", request{
		Query: clause{"extract", []string{"certname", "timestamp"}, clause{">=", "timestamp", timeLiteral(c.newestFacts.minus(overlap))}},
	})
	if err != nil {
		return err
	}
	newest := c.newestFacts
	for _, n := range nodes {
		newest.raise(n.FactsAt)
	}
	changed := slices.DeleteFunc(nodes, func(n node) bool { return c.labelled[n.Certname].Equal(n.FactsAt) })
	for some := range slices.Chunk(changed, nodesPerPage) {
		if err := c.copyLabelsOf(ctx, some); err != nil {
			return err
		}
		for _, n := range some {
			c.labelled[n.Certname] = n.FactsAt
		}
	}
	c.newestFacts = newest
	return nil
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
