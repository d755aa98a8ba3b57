package query

import (
	"fmt"
	"slices"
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
}

// OneNode has a node's row, if any of its runs is stored.
func OneNode(certname string) Query[Node] {
	return newQuery[Node]("the node", "SELECT "+columnsOf[Node](), "FROM node_health", "WHERE certname = "+store.Quote(certname))
}

// hostName is a certname without its domain.
const hostName = "substringIndex(certname, '.', 1)"

// KnownNodes has those of the names that are a node's.
func KnownNodes(certnames []string) Query[Count] {
	return newQuery[Count]("the nodes",
		"SELECT arrayJoin([certname, "+hostName+"]) AS name, runs AS count FROM nodes WHERE name IN "+store.List(certnames))
}

// hasRuns is for a read of stored_nodes, which is far quicker to plan than one of the view.
var hasRuns = views.Rule("has_runs")

// Environments counts the nodes in each environment, by its name.
func Environments() Query[Count] {
	return newQuery[Count]("the environments",
		"SELECT environment AS name, count() AS count FROM stored_nodes FINAL WHERE name != '' AND "+hasRuns+" GROUP BY name ORDER BY count DESC, name LIMIT 200")
}

// Label is a label's name, and a pattern for its value.
type Label struct{ Name, Pattern string }

// NodeSet picks nodes. In a pattern, * is any text and ? any character. The zero value picks them all.
type NodeSet struct {
	// Names are patterns, certnames or host names, of which one must fit.
	Names []string
	// Labels must all fit.
	Labels []Label
}

func (s NodeSet) nameConditions() (where conditions) {
	var exact, terms []string
	for _, name := range s.Names {
		if strings.ContainsAny(name, "*?") {
			terms = append(terms, "certname ILIKE "+store.Quote(store.Like(name)))
		} else {
			exact = append(exact, name)
		}
	}
	if len(exact) > 0 {
		terms = append(terms, "certname IN "+store.List(exact))
	}
	if slices.ContainsFunc(exact, func(name string) bool { return !strings.Contains(name, ".") }) {
		terms = append(terms, hostName+" IN "+store.List(exact))
	}
	if len(terms) > 0 {
		where.add("(" + strings.Join(terms, " OR ") + ")")
	}
	return where
}

func (s NodeSet) labelConditions() (where conditions) {
	for _, label := range s.Labels {
		where.add(fmt.Sprintf("labels[%s] ILIKE %s", store.Quote(label.Name), store.Quote(store.Like(label.Pattern))))
	}
	return where
}

// NodeFilter picks nodes. Its zero value picks all that are not retired.
type NodeFilter struct {
	NodeSet
	// Search has words, each of which must be part of the name, the environment or a label.
	Search []string
	// Health "any" takes in the retired too.
	Health, Environment, Status, Finding string
	// Problem picks the nodes that had it in ProblemRange.
	Problem      string
	ProblemRange Range
	Also         Condition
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
}

// Nodes sorts by one of [NodeSorts], and then by name.
func Nodes(filter NodeFilter, sort string, descending bool, page Page) Query[ListedNode] {
	where := filter.nameConditions()
	where.add(filter.labelConditions()...)
	for _, word := range filter.Search {
		where.with("concat(certname, ' ', environment, ' ', arrayStringConcat(mapValues(labels), ' ')) ILIKE %s", "%"+store.Like(word)+"%")
	}
	switch filter.Health {
	case "":
		where.add("health != 'retired'")
	case "any":
	default:
		where.with("health = %s", filter.Health)
	}
	where.with("environment = %s", filter.Environment)
	where.with("status = %s", filter.Status)
	where.with("has(findings, %s)", filter.Finding)
	where.with("certname IN (SELECT certname FROM node_problems("+filter.ProblemRange.arguments()+") WHERE problem_id = %s)", filter.Problem)
	where.also(filter.Also)
	return newQuery[ListedNode]("the nodes",
		"SELECT "+columnsOf[Node]()+",",
		"    count() OVER () AS total, "+nodeSortKeys[sort]+" AS sort_key, certname AS sort_name",
		"FROM node_health", where.where(), page.clauses(descending))
}
