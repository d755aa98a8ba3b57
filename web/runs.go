package web

import (
	"slices"

	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

// runList is a page of runs.
type runList struct {
	Runs result[query.ListedRun] `json:"runs"`
	Next string                  `json:"next"`
	// OneNode is for a list that need not name it.
	OneNode bool `json:"-"`
}

// runPaging is like [query.Page], with a run's id for a key.
type runPaging struct {
	after *run.ID
	limit int
}

func (v *visit) runPaging() runPaging {
	paging := runPaging{limit: v.limit() + 1}
	if key := v.text("after"); key != "" {
		id, err := run.ParseID(key)
		if err != nil {
			v.refuse("after", "%v", err)
		}
		paging.after = &id
	}
	return paging
}

func (l *runList) load(r reads, filter query.RunFilter, paging runPaging) {
	l.Runs.SQL, l.OneNode = query.Runs(filter).SQL, filter.Certname != ""
	r.Go(func() (err error) {
		if l.Runs.Rows, err = query.ReadRuns(r.ctx, r.db, filter, paging.after, paging.limit); err != nil {
			return err
		}
		l.Next = cut(&l.Runs, paging.limit)
		return query.Annotate(r.ctx, r.db, filter, l.Runs.Rows)
	})
}

type runsPage struct {
	Period period `json:"-"`
	// Totals is nil where there are too many logs to search them all.
	Totals *query.RunTotals `json:"totals"`
	runList

	Environments result[query.Count] `json:"-"`
	Alert        *alertBehind        `json:"-"`
}

func (p *runsPage) title() string { return "Runs" }

// Kinds lists the findings that a run can have.
func (*runsPage) Kinds() []string {
	return slices.DeleteFunc(slices.Concat([]string{query.Any}, explain.Kinds, []string{diagnose.KindError}), func(kind string) bool { return kind == diagnose.KindSilent })
}

func (s *site) runs(v *visit) (*runsPage, error) {
	p := &runsPage{Period: v.showAll(v.period())}
	filter := query.RunFilter{
		Range: p.Period.Range, NodeSet: v.nodeSet(), Certname: v.text("certname"), Noop: v.oneOf("noop", query.Noops...), Preview: v.oneOf("preview", "true", "false"),
		Status: v.oneOf("status", choices["status"]...), Environments: v.words("environment"), Cause: v.oneOf("cause", choices["cause"]...), Reason: v.reason(),
		PuppetVersions: v.words("puppet_version"), Compilers: v.words("compiler"), Commit: v.commit(),
		WorstFallback: v.oneOf("worst_fallback", choices["fallback"]...),
		Finding:       v.oneOf("finding", p.Kinds()...),
		Fallback:      v.oneOf("fallback", append(choices["fallback"], query.Any)...),
		Impact:        v.oneOf("impact", append(choices["impact"], query.Any)...),
		Problem:       v.id("problem"), Resource: v.text("resource"), Change: v.oneOf("change", append([]string{"changed"}, choices["change"]...)...),
		Text: v.text("text"), Eventful: v.flag("eventful"),
	}
	p.Alert, filter.Also = s.behindAlert(v, "/runs")
	paging := v.runPaging()
	if err := v.check(); err != nil {
		return nil, err
	}

	r := s.reads(v)
	p.load(r, filter, paging)
	loadEnvironments(r, v, &p.Environments)
	r.Go(func() (err error) {
		p.Totals, err = query.CountRuns(r.ctx, r.db, filter)
		return err
	})
	if err := r.Wait(); err != nil {
		return nil, err
	}
	if p.Totals == nil && paging.after == nil && p.Next == "" {
		p.Totals = totalsOf(p.Runs.Rows)
	}
	return p, nil
}

func totalsOf(runs []query.ListedRun) *query.RunTotals {
	nodes := map[string]bool{}
	for _, listed := range runs {
		nodes[listed.Certname] = true
	}
	return &query.RunTotals{Runs: uint64(len(runs)), Nodes: uint64(len(nodes))}
}
