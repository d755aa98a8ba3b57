package web

import (
	"strings"
	"time"

	"github.com/runtrail/runtrail/query"
)

type windowPage struct {
	Window query.Range `json:"window"`
	// Outcomes counts all the chosen nodes, whichever outcome is listed.
	Outcomes map[string]uint64        `json:"outcomes"`
	Total    uint64                   `json:"total"`
	Nodes    result[query.WindowNode] `json:"nodes"`
	Next     string                   `json:"next"`
	// Unknown has the names and patterns that fit no node with a stored run.
	Unknown []string `json:"unknown_nodes"`
	// LeftOut has those that do have runs, and are not counted.
	LeftOut result[query.LeftOut] `json:"left_out"`
	// UnknownCommit means that no stored run has the commit.
	UnknownCommit bool `json:"unknown_commit"`

	Environments result[query.Count] `json:"-"`
}

func (p *windowPage) title() string { return "Change window" }

// Open reports whether the window has yet to end.
func (p *windowPage) Open() bool { return p.Window.Until.After(time.Now()) }

// Shown does not say "never" of a window that is still open.
func (p *windowPage) Shown(outcome string) string {
	if outcome == "never_ran" && p.Open() {
		return "yet_to_run"
	}
	return outcome
}

// RunsURL leads to the node's history where a wrong clock has dated its runs outside the window.
func (p *windowPage) RunsURL(node query.WindowNode) string {
	if !node.WrongClock {
		return runsBetween(p.Window.Since, p.Window.Until, "certname", node.Certname)
	}
	return nodeURL(node.Certname) + "#list"
}

// Settled reports whether the week in which a node can catch up is over.
func (p *windowPage) Settled() bool { return time.Since(p.Window.Until) > 7*day }

// Share is that of the nodes with an outcome.
func (p *windowPage) Share(outcome string) float64 { return share(p.Outcomes[outcome], p.Total) }

// Lateness is the seconds by which a time is past the window's end, or 0.
func (p *windowPage) Lateness(t time.Time) float64 { return max(0, t.Sub(p.Window.Until).Seconds()) }

func (s *site) window(v *visit) (*windowPage, error) {
	w := query.Window{
		Range:   query.Range{Since: v.time("since"), Until: v.time("until")},
		NodeSet: v.nodeSet(), Environments: v.words("environment"), Commit: v.commit(),
	}
	outcome, page := v.oneOf("outcome", choices["outcome"]...), v.page()
	if w.Until.IsZero() {
		w.Until = floor(time.Now(), time.Minute)
	}
	if w.Since.IsZero() {
		w.Since = w.Until.Add(-time.Hour)
	}
	if !w.Since.Before(w.Until) {
		v.refuse("until", "the end must be after the start")
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	// So that the next page, and each outcome's list, are of the same window.
	v.params.Set("since", timeParam(w.Since))
	v.params.Set("until", timeParam(w.Until))

	p := &windowPage{Window: w.Range}
	var known, commit result[query.Count]
	r := s.reads(v)
	load(r, &p.Nodes, w.Nodes(outcome, page))
	loadEnvironments(r, v, &p.Environments)
	if len(w.Names) > 0 {
		load(r, &known, w.Known())
	}
	if leftOut, isAsked := w.LeftOut(); isAsked {
		load(r, &p.LeftOut, leftOut)
	}
	if w.Commit != "" {
		load(r, &commit, w.RunsOnCommit())
	}
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Next, p.UnknownCommit = cut(&p.Nodes, page.Limit), w.Commit != "" && commit.Rows[0].Count == 0
	p.Unknown = unknownAmong(w.Names, known.Rows)
	var err error
	p.Outcomes, p.Total, err = tallyOf(s, v, query.WindowOutcomes, p.Nodes.Rows, w.ByOutcome())
	return p, err
}

// unknownAmong returns the names and patterns that fit no node.
func unknownAmong(names []string, known []query.Count) []string {
	nodes, _ := tally(nil, known)
	return only(names, func(name string) bool { return nodes[name]+nodes[strings.ToLower(name)] == 0 })
}
