package query

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Any stands in a [RunFilter] for every finding or fallback, and every impact but none.
const Any = "any"

// RunFilter picks runs. What is empty picks them all, but for the range.
type RunFilter struct {
	Range
	NodeSet
	Certname string

	Status, Cause, Reason, Commit string
	// These are patterns, of which one must fit.
	Environments, PuppetVersions, Compilers  []string
	Finding, Fallback, WorstFallback, Impact string
	// With Finding, Problem must be that finding's.
	Problem string
	// Noop is one of [Noops], and Preview is true or false.
	Noop, Preview string
	// Resource is part of the name of one that changed, failed or would have changed.
	Resource string
	// Change is what became of it, or of any: one of [ChangeKinds], or changed for either of the first two.
	Change string
	// Text is part of a line of the log, or of its source.
	Text string
	// Eventful leaves out the runs that did nothing and show nothing but a harmless fallback.
	Eventful bool
	Also     Condition
}

// Noops lists the ways to pick runs or nodes by no-op.
var Noops = []string{"true", "pending", "false"}

func (c *conditions) noop(choice string) {
	if choice == "pending" {
		c.add("resources_pending > 0")
	} else {
		c.with("ifNull(noop, false) = toBool(%s)", choice)
	}
}

func (f RunFilter) conditions() conditions {
	nodes := f.nameConditions()
	if f.Certname != "" {
		nodes.add("certname IN " + store.List(slices.Compact([]string{f.Certname, strings.ToLower(f.Certname)})))
	}
	where, scope := slices.Concat(f.Range.conditions(), nodes), slices.Concat(f.bounds(), nodes)
	where.add(f.hasLabels()...)
	where.with("status = %s", f.Status)
	where.like("environment ILIKE %s OR arrayExists(synced -> synced ILIKE %[1]s, synced_environments)", f.Environments)
	where.with("cause = %s", f.Cause)
	where.with("reason = %s", f.Reason)
	where.like("puppet_version ILIKE %s OR puppet_version ILIKE %[1]s || '.%%'", f.PuppetVersions)
	where.like("compiler ILIKE %s OR substringIndex(compiler, '.', 1) ILIKE %[1]s", f.Compilers)
	where.with("worst_fallback = %s", f.WorstFallback)
	where.with("preview = toBool(%s)", f.Preview)
	where.noop(f.Noop)
	where.with("code_commit = lower(left(%s, 7))", f.Commit)

	either := func(value, ifAny, format string) {
		if value == Any {
			where.add(ifAny)
		} else {
			where.with(format, value)
		}
	}
	either(f.Fallback, "notEmpty(fallbacks)", "has(fallbacks, %s)")
	either(f.Impact, "fallback_impact != 'none'", "notEmpty(fallbacks) AND fallback_impact = %s")

	var found conditions
	if f.Finding == Any {
		found.add("kind != 'error'")
	} else {
		found.with("kind = %s", f.Finding)
	}
	if found.with("problem_id = %s", f.Problem); len(found) > 0 {
		where.add(among("run_problems", scope, found...))
	}
	if f.Resource+f.Change != "" {
		view, matches := f.resourceMatches()
		where.add(among(view, scope, matches))
	}
	if f.Text != "" {
		where.add(f.textConditions()...)
	}
	where.also(f.Also)
	if f.Eventful {
		where.add("(status != 'unchanged' OR " + among("run_events", scope, "type NOT IN ('fallback', 'environment_switch')") + "\n    OR " + among("run_problems", scope, "impact != 'none'") + ")")
	}
	return where
}

var likeLiteral = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// shownLine is a line as Puppet prints it, whose end is what a run's page shows.
const shownLine = "concat(initcap(if(level = 'err', 'error', level)), ': ', if(source IN ('Puppet', ''), '', source || ': '), message)"

// textConditions ask the index for each piece between colons, since it has sources and messages apart, and no levels.
func (f RunFilter) textConditions() (where conditions) {
	pieces := strings.Split(f.Text, ":")
	for i, piece := range pieces {
		isLevel := i == 0 && len(pieces) > 1 && slices.Contains([]string{"debug", "info", "notice", "warning", "error"}, strings.ToLower(piece))
		if piece = strings.TrimSpace(piece); !isLevel && piece != "" {
			where.add("log_text LIKE lowerUTF8(" + store.Quote("%"+likeLiteral.Replace(piece)+"%") + ")")
		}
	}
	if len(pieces) > 1 {
		where.add("arrayExists((level, source, message) -> " + f.lineMatches() + ", `log.level`, `log.source`, `log.message`)")
	}
	return where
}

// selectFrom names the table for a search of the logs, because their index is on a column that the view lacks.
func (f RunFilter) selectFrom(columns string) string {
	if f.Text == "" {
		return "SELECT " + columns + "\nFROM runs"
	}
	return joinLines("WITH toBool("+views.Rule("clock_ahead")+") AS clock_ahead, "+views.Rule("dated_second")+" AS dated_second,",
		"    toBool("+views.Rule("is_preview")+") AS preview,", "    "+views.Rule("worst_fallback")+" AS worst_fallback",
		"SELECT "+columns, "FROM stored_runs FINAL")
}

// People copy a resource from a log, where its classes come first, or from a manifest, where its title is quoted.
var (
	containers  = regexp.MustCompile(`^/Stage\[\w+\]/([\w:]+/)*`)
	quotedTitle = regexp.MustCompile(`\[['"](.*)['"]\]`)
)

// resourceMatches returns a view and a condition for it. Only run_events has the resources that were audited.
func (f RunFilter) resourceMatches() (view, matches string) {
	if f.Change == "" {
		return "run_events", "startsWith(type, 'resource_') AND " + isResource("subject", f.Resource, f.Range)
	}
	kinds := []string{f.Change}
	if f.Change == "changed" {
		kinds = []string{"intended", "corrective"}
	}
	return "(SELECT *, resource AS subject FROM run_changes)", "change IN " + store.List(kinds) + " AND " + isResource("subject", f.Resource, f.Range)
}

func (f RunFilter) lineMatches() string {
	return fmt.Sprintf("(positionCaseInsensitiveUTF8(%s, %s) > 0 OR positionCaseInsensitiveUTF8(source, %[2]s) > 0)", shownLine, store.Quote(f.Text))
}
