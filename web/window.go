package web

import (
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

type windowPage struct {
	Window query.Range `json:"window"`
	// Outcomes counts all the chosen nodes, whichever outcome is listed.
	Outcomes map[string]uint64        `json:"outcomes"`
	Total    uint64                   `json:"total"`
	Nodes    result[query.WindowNode] `json:"nodes"`
	Next     string                   `json:"next"`
	// Unknown has the nodes that were asked for by name, and have no stored run.
	Unknown []string `json:"unknown_nodes"`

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
	if id, err := run.ParseID(node.RunID); err == nil && id.Second.Before(p.Window.Until) {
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
		NodeSet: v.nodeSet(), Environment: v.text("environment"), Commit: v.hex("commit", 7),
	}
	outcome, page := v.oneOf("outcome", choices["outcome"]...), v.page()
	if w.Until.IsZero() {
		w.Until = floor(time.Now(), time.Minute)
	}
	if w.Since.IsZero() {
		w.Since = w.Until.Add(-time.Hour)
	}
	if !w.Since.Before(w.Until) {
		v.refuse("until", "it must be after since")
	}
	if err := v.check(); err != nil {
		return nil, err
	}
	// So that the next page, and each outcome's list, are of the same window.
	v.params.Set("since", timeParam(w.Since))
	v.params.Set("until", timeParam(w.Until))

	p := &windowPage{Window: w.Range, Unknown: only(w.Names, func(name string) bool { return !strings.ContainsAny(name, "*?") })}
	var known result[query.Count]
	r := s.reads(v)
	load(r, &p.Nodes, w.Nodes(outcome, page))
	loadEnvironments(r, v, &p.Environments)
	if len(p.Unknown) > 0 {
		load(r, &known, query.KnownNodes(p.Unknown))
	}
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Next = cut(&p.Nodes, page.Limit)
	runs, _ := tally(nil, known.Rows)
	p.Unknown = slices.DeleteFunc(p.Unknown, func(name string) bool { return runs[name] > 0 })
	var err error
	p.Outcomes, p.Total, err = tallyOf(s, v, query.WindowOutcomes, p.Nodes.Rows, w.ByOutcome())
	return p, err
}
