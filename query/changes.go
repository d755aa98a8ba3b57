package query

import (
	"path"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

var (
	// ChangeKinds lists what can become of a resource.
	ChangeKinds = []string{"intended", "corrective", "pending", "failed"}
	// ChangeGroups lists what changes can be summed by.
	ChangeGroups = []string{"resource", "class", "node"}
)

// ChangeFilter picks rows of the run_changes view. What is empty picks them all, but for the range.
type ChangeFilter struct {
	Range
	NodeSet
	// Environments are patterns.
	Environments []string
	Commit, Kind string
	// Resource is part of a resource's name, or a file's path. Class is a whole name.
	Resource, Class string
}

// Change is a row of resource_changes with its latest example. It has no resource if it is summed by class, and a node only if by node.
type Change struct {
	Resource  string    `json:"resource" ch:"resource"`
	Class     string    `json:"class" ch:"class"`
	Certname  string    `json:"certname" ch:"node"`
	Kind      string    `json:"change" ch:"change"`
	Resources uint64    `json:"resources" ch:"resources"`
	Nodes     uint64    `json:"nodes" ch:"nodes"`
	Runs      uint64    `json:"runs" ch:"runs"`
	FirstSeen time.Time `json:"first_seen" ch:"first_seen"`
	LastSeen  time.Time `json:"last_seen" ch:"last_seen"`
	Property  string    `json:"property" ch:"property"`
	Old       string    `json:"old_value" ch:"old_value"`
	New       string    `json:"new_value" ch:"new_value"`
	Message   string    `json:"message" ch:"message"`
	Manifest  string    `json:"manifest" ch:"manifest"`
	Commit    string    `json:"code_commit" ch:"code_commit"`
	RunID     string    `json:"last_run_id" ch:"last_run_id"`
	Cursor
	// Tally is by kind, whichever is listed.
	Tally
}

// Repeats is how often it came again on a node that had already had it.
func (c Change) Repeats() uint64 { return c.Runs - c.Nodes }

// isResource is for a column with a resource's name, in a view that has its message. A title goes with each path that a run in the range gives it.
func isResource(column, typed string, r Range) string {
	name := quotedTitle.ReplaceAllString(containers.ReplaceAllString(typed, ""), "[$1]")
	matches := column + " ILIKE " + store.Quote("%"+store.Like(name)+"%")
	if file := PathIn(name); file != "" {
		like, where := store.Quote("%"+store.Like(file)+"%"), r.bounds()
		where.add("path ILIKE " + like)
		matches += " OR startsWith(" + column + ", 'File[') AND message ILIKE " + like + " OR " + column + " = " + store.Quote("File["+path.Base(file)+"]") +
			"\n    OR " + column + " IN (SELECT title FROM stored_runs ARRAY JOIN `event.subject` AS title, `event.path` AS path " + where.where() + ")"
	}
	return "(" + matches + ")"
}

// PathIn returns the file's path that a search for a resource names, or "".
func PathIn(typed string) string {
	if file := strings.Trim(strings.TrimSuffix(strings.TrimPrefix(typed, "File["), "]"), `'"`); len(file) > 1 && file[0] == '/' && !strings.Contains(file, "[") {
		return file
	}
	return ""
}

func (f ChangeFilter) from() string {
	where := append(f.Range.conditions(), f.nameConditions()...)
	where.add(f.hasLabels()...)
	where.like("environment ILIKE %s", f.Environments)
	where.with("code_commit = %s", ShortCommit(f.Commit))
	where.with("lower(class) = lower(%s)", strings.TrimPrefix(f.Class, "::"))
	if f.Resource != "" {
		where.add(isResource("resource", f.Resource, f.Range))
	}
	return joinLines("FROM run_changes", where.where())
}

// Changes has a row for each of a group and a kind, those on the most nodes first. Drift goes by how often it came back.
func Changes(f ChangeFilter, group string, page Page) Query[Change] {
	keys := map[string]string{
		"resource": "resource AS of_resource, class AS of_class, '' AS node",
		"class":    "'' AS of_resource, class AS of_class, '' AS node",
		"node":     "resource AS of_resource, class AS of_class, certname AS node",
	}[group]
	rank := "nodes"
	if f.Kind == "corrective" {
		rank = "runs - nodes"
	}
	var only conditions
	only.with("change = %s", f.Kind)
	return newQuery[Change]("the changes",
		"SELECT of_resource AS resource, of_class AS class, node, change, resources, nodes, runs, first_seen, last_seen,",
		"    last.1 AS property, last.2 AS old_value, last.3 AS new_value, last.4 AS message, last.5 AS manifest, last.6 AS code_commit,",
		"    "+views.RunID("last.7", "last.8", "last.9")+" AS last_run_id,",
		"    "+tallyBy("change")+", leftPad(toString("+rank+"), 12, '0') AS sort_key, concatWithSeparator(' ', class, resource, node, change) AS sort_name",
		"FROM (SELECT "+keys+", change, uniqExact(resource) AS resources,",
		"    "+views.Rule("change_counts")+",",
		"    argMax((toString(property), leftUTF8(old_value, 200), leftUTF8(new_value, 200), leftUTF8(message, 400), manifest, toString(code_commit), started_second, transaction_hash, certname), started_at) AS last",
		f.from(), "GROUP BY of_resource, of_class, node, change)", page.clauses(true, only...))
}

// ChangesByKind is the [Tally] of a list without rows.
func ChangesByKind(f ChangeFilter, group string) Query[Count] {
	f.Kind = ""
	return newQuery[Count]("the changes' totals", "SELECT change AS name, count() AS count FROM ("+Changes(f, group, Page{}).SQL+") GROUP BY name")
}
