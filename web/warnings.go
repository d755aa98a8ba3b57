package web

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/query"
)

// shownFailures is how many of the failed compiles without a report a page has.
const shownFailures = 20

type warningsPage struct {
	Period   period                `json:"period"`
	Warnings result[query.Warning] `json:"warnings"`
	// Nodes is empty unless one warning is asked for. Next is then of the nodes.
	Nodes result[query.WarnedNode] `json:"nodes"`
	Next  string                   `json:"next"`
	// Kinds counts the warnings that fit the other filters.
	Kinds      map[string]uint64     `json:"kinds"`
	Unreported result[query.Compile] `json:"unreported_failures"`
	Versions   map[string]uint64     `json:"agent_versions"`

	Total        uint64              `json:"-"`
	Spread       result[query.Count] `json:"-"`
	Environments result[query.Count] `json:"-"`
}

func (p *warningsPage) title() string { return "Warnings" }

func (s *site) warnings(v *visit) (*warningsPage, error) {
	asked, page := v.period(), v.page()
	filter := query.WarningFilter{
		NodeSet: v.nodeSet(), Environments: v.words("environment"), ID: v.id("warning"), Kind: v.oneOf("kind", choices["kind"]...), Search: v.text("search"),
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, err := query.LoggedExtent().One(v.Request().Context(), s.DB)
	if err != nil {
		return nil, err
	}
	p, r := &warningsPage{Period: v.show(asked, stored)}, s.reads(v)
	if filter.Range = p.Period.Covered(); filter.ID != "" {
		load(r, &p.Nodes, query.WarnedNodes(filter, page))
		load(r, &p.Warnings, query.Warnings(filter, query.Page{}))
	} else {
		load(r, &p.Warnings, query.Warnings(filter, page))
		load(r, &p.Unreported, query.UnreportedFailures(filter.Range, filter.NodeSet, shownFailures))
	}
	load(r, &p.Spread, query.AgentVersions())
	loadEnvironments(r, v, &p.Environments)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if p.Versions, _ = tally(nil, p.Spread.Rows); filter.ID == "" {
		p.Next = cut(&p.Warnings, page.Limit)
	} else if p.Next, err = cut(&p.Nodes, page.Limit), s.findRuns(v, p.Nodes.Rows, filter.Range); err != nil {
		return nil, err
	}
	p.Kinds, p.Total, err = tallyOf(s, v, diagnose.WarningKinds, p.Warnings.Rows, query.WarningsByKind(filter))
	return p, err
}

// findRuns gives each of a server's lines its run, if that has been reported.
func (s *site) findRuns(v *visit, nodes []query.WarnedNode, in query.Range) error {
	ofServer := only(nodes, func(n query.WarnedNode) bool { return n.RunID == "" && n.Certname != "" })
	if len(ofServer) == 0 {
		return nil
	}
	compiles, err := query.CompilesAt(ofServer, in).All(v.Request().Context(), s.DB)
	for _, compile := range compiles {
		if i := slices.IndexFunc(nodes, func(n query.WarnedNode) bool { return n.Certname == compile.Certname }); i >= 0 {
			nodes[i].RunID = compile.RunID
		}
	}
	return err
}
