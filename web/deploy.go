package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/diagnose"
	"github.com/runtrail/runtrail/internal/diagnose/explain"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/query"
)

const listedOfDeploy = 20

type deployPage struct {
	Deploy query.CountedDeploy `json:"deploy"`
	// Rollout is as of now, and about the commit's last deploy. Its broken nodes are this deploy's.
	Rollout       api.Rollout          `json:"rollout"`
	Compilers     []compilerReach      `json:"compilers"`
	NewProblems   []deployProblem      `json:"new_problems"`
	CuredProblems []deployProblem      `json:"cured_problems"`
	Changes       result[query.Change] `json:"changes"`
	RunTimes      query.RunTimes       `json:"run_time"`

	Chart                chart  `json:"-"`
	NodesSQL, RolloutSQL string `json:"-"`
	MoreChanges          bool   `json:"-"`
	served               query.Range
}

// compilerReach counts the nodes that first got a deploy from one compiler.
type compilerReach struct {
	Compiler  string    `json:"compiler"`
	Nodes     uint64    `json:"nodes"`
	FirstSeen time.Time `json:"first_seen"`
}

type deployProblem struct {
	query.ProblemSample
	Title string `json:"title"`
	Nodes uint64 `json:"nodes"`
	// Examples has a few of them.
	Examples []string `json:"examples"`
}

func (p *deployPage) title() string {
	return "Deploy " + p.Deploy.Commit + " in " + p.Deploy.Environment
}

// WhileCurrent is another page, for the deploy's environment and time.
func (p *deployPage) WhileCurrent(path string, pairs ...string) string {
	return p.within(p.Deploy.Life(), path, pairs)
}

// OfItsCatalogs is another page, for the runs that had the deploy's commit.
func (p *deployPage) OfItsCatalogs(path string, pairs ...string) string {
	return p.within(p.served, path, append(pairs, "commit", p.Deploy.Commit))
}

func (p *deployPage) within(r query.Range, path string, pairs []string) string {
	pairs = append(pairs, "environment", p.Deploy.Environment, "since", timeParam(r.Since))
	if r.Until.After(r.Since) && r.Until.Before(time.Now()) {
		pairs = append(pairs, "until", timeParam(r.Until))
	}
	return address(path, nil, pairs...)
}

func (s *site) deploy(v *visit) (*deployPage, error) {
	at := v.time("at")
	of, err := v.namedDeploy()
	if err = cmp.Or(v.check(), err); err != nil {
		return nil, err
	}
	known, err := s.readProgress(v, of, at, query.NodeSet{})
	if err != nil {
		return nil, err
	} else if known.deploy == nil {
		return nil, echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf(
			"No stored catalog of %s has carried the commit %s, and it was not announced. It may not be deployed, or it may compile for nobody.", of.Environment, of.Commit))
	}
	d := *known.deploy
	p := &deployPage{Deploy: query.CountedDeploy{Deploy: d}, Rollout: known.Rollout, NodesSQL: known.reached.SQL, RolloutSQL: known.lacking.SQL, served: known.served}
	var times result[query.RunTimes]
	r := s.reads(v)
	load(r, &times, d.RunTimes())
	load(r, &p.Changes, query.Changes(query.ChangeFilter{Range: p.served, Environments: []string{d.Environment}, Commit: d.Commit}, "resource", query.Page{Limit: listedOfDeploy + 1}))
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.RunTimes, p.MoreChanges = times.Rows[0], cut(&p.Changes, listedOfDeploy+1) != ""
	p.NewProblems = known.problems(func(node query.DeployNode) []string { return node.NewProblems })
	p.CuredProblems = known.problems(func(node query.DeployNode) []string { return node.CuredProblems })
	p.addUp(v, known.reached.Rows)
	return p, nil
}

// problems has those on the most nodes.
func (p *progress) problems(of func(query.DeployNode) []string) []deployProblem {
	nodes := map[string][]string{}
	for _, node := range p.reached.Rows {
		for _, id := range of(node) {
			nodes[id] = append(nodes[id], node.Certname)
		}
	}
	ids := slices.SortedFunc(maps.Keys(nodes), func(a, b string) int { return cmp.Or(len(nodes[b])-len(nodes[a]), cmp.Compare(a, b)) })
	problems := []deployProblem{}
	for _, id := range ids[:min(len(ids), listedOfDeploy)] {
		sample := p.sampleOf(id, "")
		title := explain.Title(diagnose.Problem{Cause: sample.Cause, Reason: sample.Reason, Message: sample.Message})
		problems = append(problems, deployProblem{sample, title, uint64(len(nodes[id])), nodes[id][:min(len(nodes[id]), 3)]})
	}
	return problems
}

func (p *deployPage) addUp(v *visit, nodes []query.DeployNode) {
	p.Deploy.BrokenNodes, p.Compilers = uint64(p.Rollout.BrokenNodes), []compilerReach{}
	got := only(nodes, func(node query.DeployNode) bool { return node.GotAt != nil })
	slices.SortFunc(got, func(a, b query.DeployNode) int { return a.GotAt.Compare(*b.GotAt) })
	for _, node := range got {
		i := slices.IndexFunc(p.Compilers, func(c compilerReach) bool { return c.Compiler == node.Compiler })
		if i < 0 {
			i, p.Compilers = len(p.Compilers), append(p.Compilers, compilerReach{Compiler: node.Compiler, FirstSeen: *node.GotAt})
		}
		if p.Compilers[i].Nodes++; node.Changed {
			p.Deploy.ChangedNodes++
		}
	}
	if p.Deploy.Nodes = uint64(len(got)); len(got) > 0 {
		p.Chart = p.rolloutChart(v, got)
	}
}

// rolloutChart takes the nodes in the order in which they got the catalog.
func (p *deployPage) rolloutChart(v *visit, got []query.DeployNode) chart {
	x := timeAxis{wholeSteps("", p.Deploy.FirstSeen, *got[len(got)-1].GotAt), v.zone}
	var columns []column
	for t, sofar := x.Since, 0; t.Before(x.Until); t = t.Add(x.step()) {
		for sofar < len(got) && got[sofar].GotAt.Before(t.Add(x.step())) {
			sofar++
		}
		columns = append(columns, column{t, human.Count(sofar, "node") + " so far", []float64{float64(sofar)}})
	}
	all := series{Class: "changed", Label: "nodes that got its catalog", Total: human.Number(len(got)), URL: p.OfItsCatalogs("/runs")}
	return chart{Title: "Roll-out", SQL: p.NodesSQL, Series: []series{all}}.plot(x, countAxis, columns, "commit", p.Deploy.Commit, "environment", p.Deploy.Environment)
}

// problemsAt has the commit at which their manifests are to be shown.
type problemsAt struct {
	Commit   string
	Problems []deployProblem
}
