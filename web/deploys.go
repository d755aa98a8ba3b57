package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/query"
)

type deploysPage struct {
	Period       period                        `json:"period"`
	Environments result[query.EnvironmentCode] `json:"environments"`
	Deploys      result[query.CountedDeploy]   `json:"deploys"`
	Next         string                        `json:"next"`

	Names result[query.Count] `json:"-"`
}

// environmentDeploys is one environment's part of the page.
type environmentDeploys struct {
	query.EnvironmentCode
	Deploys []query.CountedDeploy
}

func (p *deploysPage) title() string { return "Deploys" }

// ByEnvironment has first those with a deploy on this page, by their latest.
func (p *deploysPage) ByEnvironment() (parts []environmentDeploys) {
	place := func(environment string) *environmentDeploys {
		i := slices.IndexFunc(parts, func(part environmentDeploys) bool { return part.Environment == environment })
		if i < 0 {
			i, parts = len(parts), append(parts, environmentDeploys{EnvironmentCode: query.EnvironmentCode{Environment: environment}})
		}
		return &parts[i]
	}
	for _, d := range p.Deploys.Rows {
		part := place(d.Environment)
		part.Deploys = append(part.Deploys, d)
	}
	for _, code := range p.Environments.Rows {
		place(code.Environment).EnvironmentCode = code
	}
	return parts
}

// LacksCommits reports whether some environment's catalogs name none.
func (p *deploysPage) LacksCommits() bool {
	return slices.ContainsFunc(p.Environments.Rows, func(e query.EnvironmentCode) bool { return e.LastCatalogAt != nil && e.LastCommit == "" })
}

func (s *site) deploys(v *visit) (*deploysPage, error) {
	asked, environments, page := v.period(), v.words("environment"), v.page()
	if err := v.check(); err != nil {
		return nil, err
	}
	stored, _, err := s.extent(v)
	if err != nil {
		return nil, err
	}
	p := &deploysPage{Period: v.show(asked, stored)}
	r := s.reads(v)
	load(r, &p.Deploys, query.Deploys(p.Period.Covered(), environments, page))
	load(r, &p.Environments, query.CodeOfEnvironments(environments))
	loadEnvironments(r, v, &p.Names)
	if err := r.Wait(); err != nil {
		return nil, err
	}
	p.Next, p.Environments.Rows = cut(&p.Deploys, page.Limit), p.Environments.Rows[:min(len(p.Environments.Rows), page.Limit-1)]
	return p, nil
}

// deployURL names a displaced deploy's time too, since its commit can be deployed again.
func deployURL(d query.Deploy) string {
	path := commitURL(d.Environment, d.Commit)
	if d.DisplacedAt == nil {
		return path
	}
	return address(path, nil, "at", timeParam(d.FirstSeen))
}

func commitURL(environment, commit string) string {
	return "/deploys/" + url.PathEscape(environment) + "/" + url.PathEscape(commit)
}

// deployBefore returns the environment's deploy that was then current and under two of Puppet's default intervals old, or nil.
func deployBefore(history []query.Deploy, environment string, t time.Time) *query.Deploy {
	if i := slices.IndexFunc(history, func(d query.Deploy) bool {
		return d.Environment == environment && d.IsCurrentAt(t) && t.Sub(d.FirstSeen) <= 2*run.DefaultInterval && d.PreviousCommit != ""
	}); i >= 0 {
		return &history[i]
	}
	return nil
}

// gitHost is the address of the control repository's pages, or empty. GitHub, GitLab, Gitea and Forgejo all take its links.
type gitHost string

func (host gitHost) commit(commit string) string {
	if host == "" || commit == "" {
		return ""
	}
	return host.root() + "/commit/" + url.PathEscape(commit)
}

func (host gitHost) root() string {
	return strings.TrimSuffix(strings.TrimSuffix(string(host), "/"), ".git")
}

var manifestInEnvironment = regexp.MustCompile(`/environments/[^/]+/(.+?)(?::(\d+))?$`)

// manifest has no link for the folder modules, which the Puppetfile fills from other repositories.
func (host gitHost) manifest(commit, manifest string) string {
	groups := manifestInEnvironment.FindStringSubmatch(manifest)
	if host.commit(commit) == "" || groups == nil || strings.HasPrefix(groups[1], "modules/") {
		return ""
	}
	file := url.URL{Path: "/blob/" + commit + "/" + groups[1]}
	if groups[2] != "" {
		file.Fragment = "L" + groups[2]
	}
	return host.root() + file.String()
}
