package web

import (
	"cmp"
	"strings"

	"github.com/runtrail/runtrail/query"
)

type nodesPage struct {
	Nodes result[query.ListedNode] `json:"nodes"`
	Next  string                   `json:"next"`
	// Total counts the nodes that fit the filters, and Health the whole fleet.
	Total  uint64            `json:"total"`
	Health map[string]uint64 `json:"health"`

	Environments result[query.Count] `json:"-"`
	Alert        *alertBehind        `json:"-"`
	Sort         string              `json:"-"`
	// Filtered is for a list that more than a health has narrowed.
	Filtered   bool `json:"-"`
	Descending bool `json:"-"`
}

func (p *nodesPage) title() string { return "Nodes" }

func (s *site) nodes(v *visit) (*nodesPage, error) {
	filter := query.NodeFilter{
		NodeSet: v.nodeSet(), Environments: v.words("environment"), Noop: v.oneOf("noop", query.Noops...),
		Problem: v.id("problem"), State: v.oneOf("state", query.States...), Trait: v.trait(), NewAndOverdue: v.flag("new_and_overdue"),
		Behind: v.oneOf("left_behind", append(choices["left_behind"], query.Any)...), Versions: v.words("puppet_version"),
		Health: v.oneOf("health", append(choices["health"], query.Any)...),
		Status: v.oneOf("status", choices["status"]...), Finding: v.oneOf("finding", choices["finding"]...),
	}
	for _, word := range v.words("search") {
		if name, pattern, isLabel := strings.Cut(word, "="); isLabel {
			filter.Labels = withLabel(filter.Labels, name, pattern)
		} else {
			filter.Search = append(filter.Search, word)
		}
	}
	if asked := v.period(); asked != (period{}) || filter.Problem != "" {
		filter.ProblemRange = v.showAll(asked).Range
	}
	p := &nodesPage{Sort: cmp.Or(v.oneOf("sort", query.NodeSorts...), "health"), Descending: v.oneOf("order", "asc", "desc") == "desc"}
	p.Alert, filter.Also = s.behindAlert(v, "/nodes")
	if p.Alert != nil || filter.Problem != "" && filter.State != "" {
		filter.Health = cmp.Or(filter.Health, query.Any)
	}
	page, format := v.page(), v.oneOf("format", "csv")
	if err := v.check(); err != nil {
		return nil, err
	}
	if format != "" {
		nodes, err := readShared(s.reads(v), query.Nodes(filter, p.Sort, p.Descending, query.Page{Limit: maxDownload + 1}))
		if err != nil {
			return nil, err
		}
		return nil, sendCSV(v, "nodes", nodeColumns, nodes)
	}

	p.Filtered = len(v.kept("health", "sort", "order", "limit")) > 0

	var health result[query.HealthGroup]
	r := s.reads(v)
	r.Go(func() error { return p.list(r, s.orders, filter, page, v.params.Get("after")) })
	load(r, &health, query.FleetHealth())
	loadEnvironments(r, v, &p.Environments)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Health = countByHealth(health.Rows)
	return p, nil
}

var nodeColumns = []string{
	"certname", "health", "status", "findings", "environment", "usual_environment", "environment_since", "noop", "noop_since",
	"agent_state", "disabled_since", "disabled_reason", "puppet_version", "version_since", "last_run_at", "last_fresh_catalog_at", "code_commit", "labels",
}

// trait reads a field and its value, as a problem's nodes have them in common.
func (v *visit) trait() (trait query.Trait) {
	text := v.text("in_common")
	if trait.Field, trait.Value, _ = strings.Cut(text, "="); text != "" && !query.IsTraitField(trait.Field) {
		v.refuse("in_common", "%q is not a field and a value, such as environment=production or labels.role=web", text)
	}
	return trait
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
