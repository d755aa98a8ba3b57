package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/server/api"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/query"
)

const (
	// namedNodes bounds the lists of a roll-out.
	namedNodes = 50
	// flowingQueue is the longest that a run waits while ingest keeps up.
	flowingQueue = 5 * time.Second
)

var environmentName = regexp.MustCompile(`^[\w.-]{1,255}$`)

// checked returns it with its commit as the views have it.
func checked(deploy api.Announcement) (api.Announcement, error) {
	if !environmentName.MatchString(deploy.Environment) {
		return deploy, badRequest("%.100q is not an environment's name.", deploy.Environment)
	} else if mistake := mistakeInCommit(strings.ToLower(deploy.Commit)); mistake != "" {
		return deploy, badRequest("%s.", mistake)
	}
	return api.Announcement{Environment: deploy.Environment, Commit: query.ShortCommit(deploy.Commit)}, nil
}

func (v *visit) namedDeploy() (api.Announcement, error) {
	environment, commit, _ := strings.Cut(v.rest(), "/")
	return checked(api.Announcement{Environment: environment, Commit: commit})
}

func (s *site) announce(c echo.Context, deploy api.Announcement) (api.Announcement, error) {
	deploy, err := checked(deploy)
	if err != nil {
		return deploy, err
	}
	type row struct {
		Environment string    `ch:"environment"`
		Commit      string    `ch:"code_commit"`
		At          time.Time `ch:"announced_at"`
	}
	ctx := c.Request().Context()
	s.Log.InfoContext(ctx, "a deploy was announced", "environment", deploy.Environment, "commit", deploy.Commit, "by", newVisit(c).visitor().Name)
	return deploy, store.Insert(ctx, s.DB, "stored_announcements", []*row{{deploy.Environment, deploy.Commit, time.Now()}})
}

// progress is what the deploy's page and "runtrail wait" both say.
type progress struct {
	api.Rollout
	// deploy is nil for a commit that has had none.
	deploy  *query.Deploy
	served  query.Range
	lacking result[query.RolloutNode]
	reached result[query.DeployNode]
	samples result[query.ProblemSample]
}

// readProgress is about the commit's last deploy, or its last that had begun by then if at is not zero.
func (s *site) readProgress(v *visit, of api.Announcement, at time.Time, set query.NodeSet) (*progress, error) {
	// First, so that whatever had arrived before is in the figures.
	p := &progress{Rollout: api.Rollout{Announcement: of, Behind: s.whyBehind(v.Request().Context())}}
	history, err := query.DeployHistory().All(v.Request().Context(), s.DB)
	if err != nil {
		return nil, err
	}
	for _, d := range only(history, func(d query.Deploy) bool { return d.Environment == of.Environment }) {
		if p.CurrentCommit = cmp.Or(p.CurrentCommit, d.Commit); p.deploy == nil && d.Commit == of.Commit && (at.IsZero() || !d.FirstSeen.After(at)) {
			p.deploy, p.FirstSeen, p.served = &d, &d.FirstSeen, d.Served(history)
		}
	}
	var known result[query.Count]
	r := s.reads(v)
	load(r, &p.lacking, query.Rollout(of.Environment, of.Commit, set))
	if p.deploy != nil {
		load(r, &p.reached, p.deploy.Nodes(set))
	}
	if len(set.Names) > 0 {
		load(r, &known, set.KnownIn(of.Environment))
	}
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.UnknownNodes = unknownAmong(set.Names, known.Rows)
	p.countStates()

	var ids, broken []string
	for _, node := range p.reached.Rows {
		if ids = append(append(ids, node.NewProblems...), node.CuredProblems...); node.Broken && len(broken) < namedNodes {
			broken = append(broken, node.Certname)
		}
	}
	if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) > 0 {
		r = s.reads(v)
		load(r, &p.samples, p.deploy.Samples(ids[:min(len(ids), maxPageSize)], broken))
		err = r.Wait()
	}
	p.listBroken()
	return p, err
}

func (p *progress) countStates() {
	p.States, p.Missing = map[string]int{}, []api.MissingNode{}
	for _, node := range p.lacking.Rows {
		if p.States[node.State]++; node.State != "has_it" {
			p.Missing = append(p.Missing, api.MissingNode{Certname: node.Certname, State: node.State, RunID: node.RunID})
		}
		if p.RolledBack = node.RolledBack; node.InDoubt {
			p.NodesInDoubt++
		}
	}
	p.Nodes, p.NodesWithIt = len(p.lacking.Rows), p.States["has_it"]
	// The rarer states first, as they are what a person must look at.
	slices.SortStableFunc(p.Missing, func(a, b api.MissingNode) int {
		return cmp.Or(p.States[a.State]-p.States[b.State], cmp.Compare(a.State, b.State))
	})
	p.Missing = p.Missing[:min(len(p.Missing), namedNodes)]
}

func (p *progress) listBroken() {
	p.Broken = []api.BrokenNode{}
	for _, node := range p.reached.Rows {
		if !node.Broken {
			continue
		}
		if p.BrokenNodes++; len(p.Broken) < namedNodes {
			sample := p.sampleOf(node.NewProblems[0], node.Certname)
			p.Broken = append(p.Broken, api.BrokenNode{Certname: node.Certname, ProblemID: sample.ID, Message: sample.Message, Evidence: sample.Evidence, Manifest: sample.Manifest})
		}
	}
}

// sampleOf takes any node's if certname is empty.
func (p *progress) sampleOf(id, certname string) query.ProblemSample {
	if i := slices.IndexFunc(p.samples.Rows, func(s query.ProblemSample) bool { return s.ID == id && (certname == "" || s.Certname == certname) }); i >= 0 {
		return p.samples.Rows[i]
	}
	return query.ProblemSample{ID: id}
}

// whyBehind is stricter than the overview's freshness, since a single run that is held up can be the broken one.
func (s *site) whyBehind(ctx context.Context) string {
	soon, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	switch backlog, err := s.Backlog(soon); {
	case err != nil:
		return fmt.Sprintf("the queue does not answer (%v)", err)
	case s.NoIngest:
		return "the server was started with --no-ingest"
	case backlog.Age > flowingQueue:
		return "runs have waited in the queue for " + human.Seconds(backlog.Age.Seconds())
	case s.Notices().JudgeFailing:
		return "working out the findings fails"
	}
	return ""
}

func (s *site) rollout(c echo.Context) error {
	v := newVisit(c)
	set := v.nodeSet()
	of, err := v.namedDeploy()
	if err = cmp.Or(v.check(), err); err != nil {
		return err
	}
	p, err := s.readProgress(v, of, time.Time{}, set)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, p.Rollout)
}
