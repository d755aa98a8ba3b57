package web

import (
	"cmp"
	"regexp"

	"github.com/runtrail/runtrail/query"
)

type changesPage struct {
	Period  period               `json:"period"`
	Changes result[query.Change] `json:"changes"`
	Next    string               `json:"next"`
	// Kinds counts the rows that fit the other filters.
	Kinds map[string]uint64 `json:"kinds"`

	Group        string              `json:"-"`
	Total        uint64              `json:"-"`
	Environments result[query.Count] `json:"-"`
}

func (p *changesPage) title() string { return "Changes" }

func (s *site) changes(v *visit) (*changesPage, error) {
	asked, page, format := v.period(), v.page(), v.oneOf("format", "csv")
	filter := query.ChangeFilter{
		NodeSet: v.nodeSet(), Environments: v.words("environment"), Commit: v.commit(),
		Kind: v.oneOf("change", choices["change"]...), Resource: v.text("resource"), Class: v.text("class"),
	}
	p := &changesPage{Group: cmp.Or(v.oneOf("by", query.ChangeGroups...), "resource")}
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, _, err := s.extent(v)
	if err != nil {
		return nil, err
	}
	p.Period = v.show(asked, stored)
	if filter.Range = p.Period.Covered(); format != "" {
		page = query.Page{Limit: maxDownload + 1}
	}
	r := s.reads(v)
	load(r, &p.Changes, query.Changes(filter, p.Group, page))
	loadEnvironments(r, v, &p.Environments)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if format != "" {
		return nil, sendCSV(v, "changes", changeColumns, p.Changes.Rows)
	}
	p.Next = cut(&p.Changes, page.Limit)
	p.Kinds, p.Total, err = tallyOf(s, v, query.ChangeKinds, p.Changes.Rows, query.ChangesByKind(filter, p.Group))
	return p, err
}

var changeColumns = []string{
	"resource", "class", "certname", "change", "resources", "nodes", "runs", "first_seen", "last_seen", "property", "old_value", "new_value", "manifest", "code_commit", "last_run_id",
}

var checksum = regexp.MustCompile(`^(\{\w+\}[0-9a-f]{8})[0-9a-f]+$`)

// abridged keeps of a checksum enough to tell it from another.
func abridged(value string) string { return checksum.ReplaceAllString(value, "$1…") }
