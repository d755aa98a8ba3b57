package web

import (
	"cmp"
	"strings"

	"github.com/runtrail/runtrail/internal/alert"
	"github.com/runtrail/runtrail/query"
)

type nodesPage struct {
	Nodes result[query.ListedNode] `json:"nodes"`
	Next  string                   `json:"next"`
	// Total counts the nodes that fit the filters, and Health the whole fleet.
	Total  uint64            `json:"total"`
	Health map[string]uint64 `json:"health"`

	Environments result[query.Count] `json:"-"`
	Alert        *alert.Alert        `json:"-"`
	Sort         string              `json:"-"`
	// Filtered is for a list that more than a health has narrowed.
	Filtered   bool `json:"-"`
	Descending bool `json:"-"`
}

func (p *nodesPage) title() string { return "Nodes" }

func (s *site) nodes(v *visit) (*nodesPage, error) {
	filter := query.NodeFilter{
		NodeSet: v.nodeSet(), Environment: v.text("environment"), Problem: v.hex("problem", 16),
		Health: v.oneOf("health", append(choices["health"], query.Any)...),
		Status: v.oneOf("status", choices["status"]...), Finding: v.oneOf("finding", choices["finding"]...),
	}
	for _, word := range v.words("search") {
		if name, pattern, isLabel := strings.Cut(word, "="); isLabel {
			filter.Labels = append(filter.Labels, query.Label{Name: name, Pattern: pattern})
		} else {
			filter.Search = append(filter.Search, word)
		}
	}
	if asked := v.period(); asked != (period{}) || filter.Problem != "" {
		filter.ProblemRange = v.showAll(asked).Range
	}
	p := &nodesPage{Sort: cmp.Or(v.oneOf("sort", query.NodeSorts...), "health"), Descending: v.oneOf("order", "asc", "desc") == "desc"}
	p.Alert, filter.Also = s.behindAlert(v, "/nodes")
	page := v.page()
	if err := v.check(); err != nil {
		return nil, err
	}

	p.Filtered = len(v.kept("health", "sort", "order", "limit")) > 0

	var health result[query.HealthGroup]
	r := s.reads(v)
	load(r, &p.Nodes, query.Nodes(filter, p.Sort, p.Descending, page))
	load(r, &health, query.FleetHealth())
	loadEnvironments(r, v, &p.Environments)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Next, p.Health = cut(&p.Nodes, page.Limit), countByHealth(health.Rows)
	if len(p.Nodes.Rows) > 0 {
		p.Total = p.Nodes.Rows[0].Total
	}
	return p, nil
}

// heading is a column's head, which sorts by it.
type heading struct {
	Label, Sort string
	// Sorted is for aria-sort, and Order is the one that a click asks for.
	Sorted, Order string
}

// Heading sorts the column the other way if it is the sorted one. Failures sort the most first.
func (p *nodesPage) Heading(label, sort string) heading {
	switch {
	case sort == p.Sort && p.Descending:
		return heading{label, sort, "descending", ""}
	case sort == p.Sort:
		return heading{label, sort, "ascending", "desc"}
	case sort == "failures_in_a_row":
		return heading{label, sort, "", "desc"}
	}
	return heading{label, sort, "", ""}
}
