package query

import (
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// WarningFilter picks rows of the warning_lines view. What is empty picks them all, but for the range.
type WarningFilter struct {
	Range
	NodeSet
	// Environments are patterns. Search is part of a message or a manifest.
	Environments     []string
	ID, Kind, Search string
}

// Warning is a row of the warnings view.
type Warning struct {
	ID        string    `json:"warning_id" ch:"warning_id"`
	Message   string    `json:"message" ch:"message"`
	Kind      string    `json:"kind" ch:"kind"`
	LoggedBy  []string  `json:"logged_by" ch:"logged_by"`
	Nodes     uint64    `json:"nodes" ch:"nodes"`
	Runs      uint64    `json:"runs" ch:"runs"`
	FirstSeen time.Time `json:"first_seen" ch:"first_seen"`
	LastSeen  time.Time `json:"last_seen" ch:"last_seen"`
	Once      bool      `json:"once_per_worker" ch:"once_per_worker"`
	Manifests []string  `json:"manifests" ch:"manifests"`
	Compilers []string  `json:"compilers" ch:"compilers"`
	Reason    string    `json:"reason" ch:"reason"`
	Remedy    string    `json:"remedy" ch:"remedy"`
	Cursor
	// Tally is by kind, whichever is listed.
	Tally
}

func (f WarningFilter) conditions() conditions {
	where := append(f.Range.conditions(), f.nameConditions()...)
	where.add(f.hasLabels()...)
	where.like("environment ILIKE %s", f.Environments)
	where.with("warning_id = %s", f.ID)
	if f.Search != "" {
		where.with("concat(message, ' ', manifest) ILIKE %s", "%"+store.Like(f.Search)+"%")
	}
	return where
}

// Warnings has those on the most nodes first.
func Warnings(f WarningFilter, page Page) Query[Warning] {
	var only conditions
	only.with("kind = %s", f.Kind)
	return newQuery[Warning]("the warnings",
		"SELECT "+columnsOf[Warning]()+",",
		"    "+tallyBy("toString(kind)")+", leftPad(toString(nodes), 12, '0') AS sort_key, warning_id AS sort_name",
		"FROM ("+views.Rule("warnings_where", f.conditions().all())+")", page.clauses(true, only...))
}

// WarningsByKind is the [Tally] of a list without rows.
func WarningsByKind(f WarningFilter) Query[Count] {
	return newQuery[Count]("the warnings' totals", "SELECT toString(kind) AS name, uniqExact(warning_id) AS count FROM warning_lines", f.conditions().where(), "GROUP BY name")
}

// WarnedNode is a node for which a warning was logged, with the last of those lines. Without a certname it has the lines whose node is not certain.
type WarnedNode struct {
	Certname string    `json:"certname" ch:"certname"`
	Runs     uint64    `json:"runs" ch:"runs"`
	LastSeen time.Time `json:"last_seen" ch:"last_seen"`
	Text     string    `json:"text" ch:"last_text"`
	Compiler string    `json:"compiler" ch:"last_compiler"`
	RunID    string    `json:"last_run_id" ch:"last_run_id"`
	Cursor
}

// WarnedNodes has them by name.
func WarnedNodes(f WarningFilter, page Page) Query[WarnedNode] {
	return newQuery[WarnedNode]("the warning's nodes",
		"SELECT certname, countIf(first_of_run AND certname != '') AS runs, max(time) AS last_seen, leftUTF8(argMax(text, time), 2000) AS last_text,",
		"    toString(argMax(compiler, time)) AS last_compiler, argMax(run_id, time) AS last_run_id, certname AS sort_key, certname AS sort_name",
		"FROM warning_lines", f.conditions().where(), "GROUP BY certname", page.clauses(false))
}

// AgentVersions counts the nodes that are not retired by their agent's version, the oldest first.
func AgentVersions() Query[Count] {
	return newQuery[Count]("the agents' versions", "SELECT puppet_version AS name, count() AS count FROM nodes WHERE NOT retired AND name != ''",
		"GROUP BY name ORDER BY arrayMap(part -> toUInt32OrZero(part), splitByChar('.', name)), name LIMIT 100")
}
