package query

import (
	"fmt"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Healths lists the values of a node's health, worst first.
var Healths = []string{"failed", "silent", "degraded", "ok", "retired"}

// Node is a row of the node_health view, where its columns are described.
type Node struct {
	Certname             string            `json:"certname" ch:"certname"`
	Health               string            `json:"health" ch:"health"`
	Status               string            `json:"status" ch:"status"`
	Cause                string            `json:"cause" ch:"cause"`
	Findings             []string          `json:"findings" ch:"findings"`
	Accepted             []string          `json:"accepted" ch:"accepted"`
	Environment          string            `json:"environment" ch:"environment"`
	LastRunID            string            `json:"last_run_id" ch:"last_run_id"`
	FirstRunAt           time.Time         `json:"first_run_at" ch:"first_run_at"`
	LastRunAt            time.Time         `json:"last_run_at" ch:"last_run_at"`
	LastFreshCatalogAt   *time.Time        `json:"last_fresh_catalog_at" ch:"last_fresh_catalog_at"`
	FailuresInARow       uint32            `json:"failures_in_a_row" ch:"failures_in_a_row"`
	Runs                 uint64            `json:"runs" ch:"runs"`
	UsualIntervalSeconds *uint32           `json:"usual_interval_seconds" ch:"usual_interval_seconds"`
	SilentSince          *time.Time        `json:"silent_since" ch:"silent_since"`
	AgentState           string            `json:"agent_state" ch:"agent_state"`
	DisabledReason       string            `json:"disabled_reason" ch:"disabled_reason"`
	LastHeartbeatAt      *time.Time        `json:"last_heartbeat_at" ch:"last_heartbeat_at"`
	ClockSkewSeconds     *int64            `json:"clock_skew_seconds" ch:"clock_skew_seconds"`
	RetiredByHand        bool              `json:"retired_by_hand" ch:"retired_by_hand"`
	ShortLived           bool              `json:"short_lived" ch:"short_lived"`
	PuppetVersion        string            `json:"puppet_version" ch:"puppet_version"`
	Compiler             string            `json:"compiler" ch:"compiler"`
	CodeCommit           string            `json:"code_commit" ch:"code_commit"`
	Labels               map[string]string `json:"labels" ch:"labels"`
	IsNoop               bool              `json:"noop" ch:"noop"`
	ResourcesPending     uint32            `json:"resources_pending" ch:"resources_pending"`
	UsualEnvironment     string            `json:"usual_environment" ch:"usual_environment"`
	EnvironmentSince     *time.Time        `json:"environment_since" ch:"environment_since"`
	VersionSince         *time.Time        `json:"version_since" ch:"version_since"`
	NoopSince            *time.Time        `json:"noop_since" ch:"noop_since"`
	DisabledSince        *time.Time        `json:"disabled_since" ch:"disabled_since"`
}

// OnBranch reports whether it is in another environment than its usual one.
func (n Node) OnBranch() bool { return n.Environment != n.UsualEnvironment }

// LeftBehind lists the ways in which a node can be, and waysBehind has the condition for each.
var (
	LeftBehind = []string{"on_a_branch", "in_noop", "disabled"}
	waysBehind = map[string]string{"on_a_branch": "environment != usual_environment", "in_noop": "noop", "disabled": "agent_state = 'disabled'"}
)

// OneNode has a node's row, if any of its runs is stored.
func OneNode(certname string) Query[Node] {
	return newQuery[Node]("the node", "SELECT "+columnsOf[Node](), "FROM node_health", "WHERE certname = "+store.Quote(certname))
}

// hasRuns is for a read of stored_nodes, which is far quicker to plan than one of the view.
var hasRuns = views.Rule("has_runs")

// Environments counts the nodes in each environment, by its name.
func Environments() Query[Count] {
	return newQuery[Count]("the environments",
		"SELECT environment AS name, count() AS count FROM stored_nodes FINAL WHERE name != '' AND "+hasRuns+" GROUP BY name ORDER BY count DESC, name LIMIT 200")
}

// NodeFilter picks nodes. Its zero value picks all that are not retired.
type NodeFilter struct {
	NodeSet
	// Search has words, each of which must be part of the name, the environment or a label. A word that names a node is enough to pick it.
	Search []string
	// Health "any" takes in the retired too.
	Health, Status, Finding string
	// Environments are patterns, of which one must fit. Noop is one of [Noops].
	Environments []string
	Noop         string
	// Behind is one of [LeftBehind], or "any". Versions are patterns, or the beginnings of versions such as 7.
	Behind   string
	Versions []string
	// NewAndOverdue picks the nodes that ran once or twice, and not again when due.
	NewAndOverdue bool
	// Problem picks the nodes that had it in ProblemRange, and have it in that State, or with that Trait, if one is given.
	Problem, State string
	ProblemRange   Range
	Trait          Trait
	Also           Condition
}

// NodeSorts lists the columns that nodes can be sorted by.
var NodeSorts = []string{"health", "certname", "status", "environment", "last_run_at", "last_fresh_catalog_at", "failures_in_a_row"}

// nodeSortKeys spells each order as text, so that one kind of cursor serves them all.
var nodeSortKeys = map[string]string{
	"health":                "toString(indexOf(" + store.List(Healths) + ", health))",
	"certname":              "certname",
	"status":                "toString(indexOf(['failed', 'changed', 'unchanged', 'unknown'], status))",
	"environment":           "environment",
	"last_run_at":           "toString(last_run_at)",
	"last_fresh_catalog_at": "ifNull(toString(last_fresh_catalog_at), '')",
	"failures_in_a_row":     "leftPad(toString(failures_in_a_row), 10, '0')",
}

// ListedNode is a node with its place in a list, and that list's length.
type ListedNode struct {
	Node
	Cursor
	Total uint64 `json:"-" ch:"total"`
	Hash  uint64 `json:"-" ch:"name_hash"`
}

const nameHash = "cityHash64(certname)"

// Nodes sorts by one of [NodeSorts], and then by name.
func Nodes(filter NodeFilter, sort string, descending bool, page Page) Query[ListedNode] {
	return listNodes(filter.conditions(), sort, page.clauses(descending))
}

// NodeHash stands for a node's name.
type NodeHash struct {
	Hash uint64 `ch:"name_hash"`
}

// NodeOrder has the hashes of all of [Nodes].
func NodeOrder(filter NodeFilter, sort string, descending bool) Query[NodeHash] {
	return newQuery[NodeHash]("the nodes' order",
		"WITH "+nodeSortKeys[sort]+" AS sort_key, certname AS sort_name",
		"SELECT "+nameHash+" AS name_hash FROM node_health", filter.conditions().where(), Page{}.clauses(descending))
}

// NodesByHash has those nodes, in that order.
func NodesByHash(hashes []uint64, sort string) Query[ListedNode] {
	list := strings.ReplaceAll(fmt.Sprint(hashes), " ", ", ")
	return listNodes(conditions{nameHash + " IN " + list}, sort, "ORDER BY indexOf("+list+"::Array(UInt64), name_hash)")
}

func listNodes(where conditions, sort, clauses string) Query[ListedNode] {
	return newQuery[ListedNode]("the nodes",
		"SELECT "+columnsOf[Node]()+",",
		"    count() OVER () AS total, "+nameHash+" AS name_hash, "+nodeSortKeys[sort]+" AS sort_key, certname AS sort_name",
		"FROM node_health", where.where(), clauses)
}

func (f NodeFilter) conditions() conditions {
	where := f.NodeSet.conditions()
	var words conditions
	for _, word := range f.Search {
		words.with("concat(certname, ' ', environment, ' ', arrayStringConcat(mapValues(labels), ' ')) ILIKE %s", "%"+store.Like(word)+"%")
	}
	if exact, _ := (NodeSet{Names: f.Search}).split(); len(words) > 0 {
		where.anyOf(append(NodeSet{Names: exact}.nameConditions(), words.all()))
	}
	switch f.Health {
	case "":
		where.add("health != 'retired'")
	case "any":
	default:
		where.with("health = %s", f.Health)
	}
	where.like("environment ILIKE %s", f.Environments)
	where.with("status = %s", f.Status)
	where.with("has(findings, %s)", f.Finding)
	where.noop(f.Noop)
	var ways, versions conditions
	for _, way := range LeftBehind {
		if f.Behind == way || f.Behind == Any {
			ways.add(waysBehind[way])
		}
	}
	versions.like("puppet_version ILIKE %s", f.Versions)
	for _, version := range f.Versions {
		versions.with("startsWith(puppet_version, %s)", version+".")
	}
	where.anyOf(ways)
	where.anyOf(versions)
	if f.NewAndOverdue {
		where.add(isNewAndOverdue)
	}
	if f.Problem != "" {
		had := conditions{"problem_id = " + store.Quote(f.Problem)}
		if f.State != "" {
			where.add("certname IN (SELECT certname FROM problem_nodes(" + f.ProblemRange.arguments() + ") " + had.where() + " AND state = " + store.Quote(f.State) + ")")
		}
		if f.Trait.Field != "" {
			had.add(column(f.Trait.Field) + " = " + store.Quote(f.Trait.Value))
		}
		if f.State == "" || f.Trait.Field != "" {
			where.add("certname IN (SELECT certname FROM node_problems(" + f.ProblemRange.arguments() + ") " + had.where() + ")")
		}
	}
	where.also(f.Also)
	return where
}
