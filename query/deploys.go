package query

import (
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
)

// Deploy is a row of the deploy_history view.
type Deploy struct {
	Environment    string     `json:"environment" ch:"environment"`
	Commit         string     `json:"code_commit" ch:"code_commit"`
	FirstSeen      time.Time  `json:"first_seen" ch:"first_seen"`
	DisplacedAt    *time.Time `json:"displaced_at" ch:"displaced_at"`
	PreviousCommit string     `json:"previous_commit" ch:"previous_commit"`
	Rollback       bool       `json:"rollback" ch:"rollback"`
	Announced      bool       `json:"announced" ch:"announced"`
}

// IsCurrentAt reports whether the deploy had begun by then, and no other had displaced it.
func (d Deploy) IsCurrentAt(t time.Time) bool {
	return !t.Before(d.FirstSeen) && (d.DisplacedAt == nil || t.Before(*d.DisplacedAt))
}

// Life ends with the end of time for the current deploy.
func (d Deploy) Life() Range {
	if d.DisplacedAt == nil {
		return Range{d.FirstSeen, Always.Until}
	}
	return Range{d.FirstSeen, *d.DisplacedAt}
}

// Served is when a catalog with its commit belongs to it, since a compiler can lag. The history is that of [DeployHistory].
func (d Deploy) Served(history []Deploy) Range {
	served := d.Life()
	if d.DisplacedAt != nil {
		served.Until = served.Until.Add(day) // As deploy_nodes does.
	}
	for _, again := range history {
		if again.Environment == d.Environment && again.Commit == d.Commit && again.FirstSeen.After(d.FirstSeen) && again.FirstSeen.Before(served.Until) {
			served.Until = again.FirstSeen
		}
	}
	return served
}

// ShortCommit is a commit as the views have it.
func ShortCommit(commit string) string { return strings.ToLower(commit[:min(len(commit), 7)]) }

// DeployHistory has all the deploys, newest first.
func DeployHistory() Query[Deploy] {
	return newQuery[Deploy]("the deploys", "SELECT "+columnsOf[Deploy](), "FROM deploy_history", "ORDER BY first_seen DESC, environment")
}

// CurrentDeploy is an environment's, with its nodes that are not retired: those whose last fresh catalog had the commit, and the others.
type CurrentDeploy struct {
	Deploy
	Current uint64 `ch:"current"`
	Behind  uint64 `ch:"behind"`
}

// CurrentDeploys has those of the environments that have nodes.
func CurrentDeploys() Query[CurrentDeploy] {
	return newQuery[CurrentDeploy]("the current deploys",
		"SELECT "+columnsOf[Deploy]()+", countIf(served = code_commit) AS current, countIf(served != code_commit) AS behind",
		"FROM (SELECT environment, code_commit AS served FROM nodes WHERE NOT retired) AS n",
		"JOIN (SELECT * FROM deploy_history WHERE displaced_at IS NULL) AS d USING (environment) GROUP BY "+columnsOf[Deploy]())
}

// CountedDeploy is a row of the deploys view.
type CountedDeploy struct {
	Deploy
	Nodes        uint64 `json:"nodes" ch:"nodes"`
	ChangedNodes uint64 `json:"changed_nodes" ch:"changed_nodes"`
	BrokenNodes  uint64 `json:"broken_nodes" ch:"broken_nodes"`
	Cursor
}

// Deploys has those that began in the range, newest first. The environments are patterns.
func Deploys(r Range, environments []string, page Page) Query[CountedDeploy] {
	var where conditions
	where.like("environment ILIKE %s", environments)
	return newQuery[CountedDeploy]("the deploys",
		"SELECT "+columnsOf[Deploy]()+", "+columnsOf[CountedDeploy]()+",",
		"    toString(first_seen) AS sort_key, environment || '/' || code_commit AS sort_name",
		"FROM deploys("+r.arguments()+")", where.where(), page.clauses(true))
}

// EnvironmentCode says what an environment's nodes are being served.
type EnvironmentCode struct {
	Environment string `json:"environment" ch:"environment"`
	Nodes       uint64 `json:"nodes" ch:"nodes"`
	// LastCommit is that of the last fresh catalog, and is empty if config_version names none.
	LastCommit    string     `json:"last_commit" ch:"last_commit"`
	LastCatalogAt *time.Time `json:"last_catalog_at" ch:"last_catalog_at"`
	// FailingSince counts the nodes that had the last commit, and have failed to compile since any node last got a catalog.
	FailingSince uint64 `json:"nodes_failing_since" ch:"failing_since"`
}

// CodeOfEnvironments has those with nodes that get catalogs from a server, the largest first.
func CodeOfEnvironments(environments []string) Query[EnvironmentCode] {
	where := conditions{"NOT retired", "environment != ''", "certname NOT IN (SELECT certname FROM stored_nodes FINAL WHERE masterless)"}
	where.like("environment ILIKE %s", environments)
	return newQuery[EnvironmentCode]("the environments",
		"SELECT environment, count() AS nodes, max(last_fresh_catalog_at) AS last_catalog_at, ifNull(argMax(toString(code_commit), last_fresh_catalog_at), '') AS last_commit,",
		"    toUInt64(arrayCount(node -> ifNull(node.1 > last_catalog_at, false) AND node.2 = last_commit,",
		"        groupArrayIf((last_run_at, toString(code_commit)), cause IN ('compile', 'hiera_key', 'template')))) AS failing_since",
		"FROM nodes", where.where(), "GROUP BY environment ORDER BY nodes DESC, environment")
}

// DeployNode is a row of the deploy_nodes view.
type DeployNode struct {
	Certname      string     `ch:"certname"`
	GotAt         *time.Time `ch:"got_at"`
	Compiler      string     `ch:"compiler"`
	Changed       bool       `ch:"changed"`
	Broken        bool       `ch:"broken"`
	NewProblems   []string   `ch:"new_problems"`
	CuredProblems []string   `ch:"cured_problems"`
}

// Nodes has those of the set that the deploy reached or broke.
func (d Deploy) Nodes(set NodeSet) Query[DeployNode] {
	where := conditions{"environment = " + store.Quote(d.Environment), "code_commit = " + store.Quote(d.Commit)}
	if picks := set.conditions(); len(picks) > 0 {
		where.add("certname IN (SELECT certname FROM nodes " + picks.where() + ")")
	}
	return newQuery[DeployNode]("the deploy's nodes", "SELECT "+columnsOf[DeployNode](),
		"FROM deploy_nodes("+Range{d.FirstSeen, d.FirstSeen.Add(time.Second)}.arguments()+")", where.where(), "ORDER BY certname")
}

// RolloutNode is a row of the rollout view.
type RolloutNode struct {
	Certname   string `ch:"certname"`
	State      string `ch:"state"`
	RunID      string `ch:"run_id"`
	InDoubt    bool   `ch:"in_doubt"`
	RolledBack bool   `ch:"rolled_back"`
}

// Rollout has the environment's nodes that are in the set.
func Rollout(environment, commit string, set NodeSet) Query[RolloutNode] {
	return newQuery[RolloutNode]("the roll-out", "SELECT "+columnsOf[RolloutNode](),
		"FROM rollout(commit = "+store.Quote(commit)+", environment = "+store.Quote(environment)+")", set.conditions().where(), "ORDER BY certname")
}

// RunTimes are medians, and nil without a timed run.
type RunTimes struct {
	Before *float64 `json:"before_seconds" ch:"before"`
	After  *float64 `json:"after_seconds" ch:"after"`
}

// RunTimes holds the deploy's first day against the last day of the commit before it.
func (d Deploy) RunTimes() Query[RunTimes] {
	until := d.FirstSeen.Add(day)
	if d.DisplacedAt != nil && d.DisplacedAt.Before(until) {
		until = *d.DisplacedAt
	}
	where := Range{d.FirstSeen.Add(-day), until}.byOwnClock()
	where.add("environment = "+store.Quote(d.Environment), "catalog_source = 'server'", "NOT preview")
	return newQuery[RunTimes]("the run times",
		"SELECT medianExactIf(duration_seconds, started_second < "+store.Time(d.FirstSeen)+" AND code_commit = "+store.Quote(d.PreviousCommit)+") AS before,",
		"    medianExactIf(duration_seconds, started_second >= "+store.Time(d.FirstSeen)+" AND code_commit = "+store.Quote(d.Commit)+") AS after",
		"FROM runs", where.where())
}

// ProblemSample is the words of a problem's latest run.
type ProblemSample struct {
	ID       string `json:"problem_id" ch:"problem_id"`
	Cause    string `json:"-" ch:"cause"`
	Reason   string `json:"reason" ch:"reason"`
	Message  string `json:"message" ch:"message"`
	Manifest string `json:"manifest" ch:"manifest"`
	Evidence string `json:"evidence" ch:"evidence"`
	Certname string `json:"-" ch:"certname"`
	RunID    string `json:"example_run_id" ch:"run_id"`
}

// Samples has one for each of the problems that an error had around the deploy, from its own environment and time if it can be,
// and one more for each of the nodes that had it.
func (d Deploy) Samples(problemIDs, certnames []string) Query[ProblemSample] {
	const lookBack = 3 * day // As deploy_nodes does.
	where := Range{d.FirstSeen.Add(-lookBack), Always.Until}.byOwnClock()
	where.add("kind = 'error'", "problem_id IN "+store.List(problemIDs))
	return newQuery[ProblemSample]("the deploy's problems", "SELECT "+columnsOf[ProblemSample](), "FROM run_problems", where.where(),
		"ORDER BY environment != "+store.Quote(d.Environment)+", started_second >= "+store.Time(d.Life().Until)+", started_at DESC",
		"LIMIT 1 BY problem_id, if(has("+store.List(certnames)+"::Array(String), certname), certname, '')")
}
