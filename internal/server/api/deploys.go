package api

import (
	"cmp"
	"context"
	"net/url"
	"time"
)

// The routes about deploys. RolloutPath goes on with ENVIRONMENT/COMMIT.
const (
	DeploysPath = "/api/v1/deploys"
	RolloutPath = "/api/v1/rollouts/"
)

// Announcement tells of a commit that has just been deployed.
type Announcement struct {
	Environment string `json:"environment"`
	Commit      string `json:"code_commit"`
}

// Rollout says how far a commit has got among some of an environment's nodes.
type Rollout struct {
	Announcement
	// FirstSeen is that of the commit's last deploy, and nil if it has had none.
	FirstSeen *time.Time `json:"first_seen"`
	// CurrentCommit is that of the environment's current deploy, if it has one.
	CurrentCommit string `json:"current_commit"`
	// RolledBack means that a later deploy has gone back past the commit.
	RolledBack  bool `json:"rolled_back"`
	Nodes       int  `json:"nodes"`
	NodesWithIt int  `json:"nodes_with_it"`
	BrokenNodes int  `json:"broken_nodes"`
	// NodesInDoubt failed to compile just before the deploy was first seen, and have not run since.
	NodesInDoubt int `json:"nodes_in_doubt"`
	// States counts the nodes by the rollout view's state.
	States map[string]int `json:"states"`
	// Missing and Broken have the first of those nodes.
	Missing []MissingNode `json:"missing"`
	Broken  []BrokenNode  `json:"broken"`
	// UnknownNodes has the names and patterns that fit none of the counted nodes.
	UnknownNodes []string `json:"unknown_nodes"`
	// Behind says why runs that have arrived may be missing from these figures, or is empty.
	Behind string `json:"behind"`
}

// MissingNode lacks a commit.
type MissingNode struct {
	Certname string `json:"certname"`
	State    string `json:"state"`
	RunID    string `json:"run_id"`
}

var whyMissing = map[string]string{
	"missed_refresh": "a refresh failed or was skipped, and has not been made up for",
	"failed":         "its run with the commit failed",
	"no_catalog":     "it got no fresh catalog",
	"other_code":     "it was served other code",
	"partial":        "it applied only a part of the catalog",
	"noop":           "it ran in no-op",
	"silent":         "it is silent",
	"yet_to_run":     "it has not run since",
	"unknown":        "its run is not judged yet, or does not say how it ended",
}

// Why is its state in words.
func (n MissingNode) Why() string { return cmp.Or(whyMissing[n.State], n.State) }

// MoreMissing counts those that the list leaves out.
func (r Rollout) MoreMissing() int { return r.Nodes - r.NodesWithIt - len(r.Missing) }

// BrokenNode has one of the errors that a deploy brought it.
type BrokenNode struct {
	Certname  string `json:"certname"`
	ProblemID string `json:"problem_id"`
	Message   string `json:"message"`
	Evidence  string `json:"evidence"`
	Manifest  string `json:"manifest"`
}

// Announce records a deploy as of now.
func (c *Client) Announce(ctx context.Context, deploy Announcement) error {
	return c.postJSON(ctx, DeploysPath, deploy, &Announcement{})
}

// Rollout takes the nodes and the labels as the pages' filters do.
func (c *Client) Rollout(ctx context.Context, of Announcement, filters url.Values) (rollout Rollout, err error) {
	err = c.Get(ctx, RolloutPath+url.PathEscape(of.Environment)+"/"+url.PathEscape(of.Commit)+"?"+filters.Encode(), &rollout)
	return rollout, err
}
