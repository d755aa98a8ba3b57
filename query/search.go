package query

import (
	"fmt"
	"strings"

	"github.com/runtrail/runtrail/internal/store"
)

// Any stands in a [RunFilter] for every finding or fallback, and every impact but none.
const Any = "any"

// RunFilter picks runs. What is empty picks them all, but for the range.
type RunFilter struct {
	Range
	NodeSet
	Certname string

	Status, Environment, Cause      string
	PuppetVersion, Compiler, Commit string
	Finding, Fallback, Impact       string
	Problem                         string
	// Resource is part of the name of one that changed, failed or would have changed.
	Resource string
	// Text is part of a line of the log, or of its source.
	Text string
	// Eventful leaves out the runs that did nothing and show nothing but a harmless fallback.
	Eventful bool
	Also     Condition
}

// scope has the conditions that every view of runs can take.
func (f RunFilter) scope() conditions {
	scope := f.Range.conditions()
	scope.add(f.nameConditions()...)
	scope.with("certname = %s", f.Certname)
	return scope
}

func (f RunFilter) conditions() conditions {
	scope := f.scope()
	where := scope
	if labels := f.labelConditions(); len(labels) > 0 {
		where.add("certname IN (SELECT certname FROM node_labels WHERE " + strings.Join(labels, " AND ") + ")")
	}
	where.with("status = %s", f.Status)
	where.with("(environment = %s OR has(synced_environments, %[1]s))", f.Environment)
	where.with("cause = %s", f.Cause)
	where.with("puppet_version = %s", f.PuppetVersion)
	where.with("compiler = %s", f.Compiler)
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

	switch f.Finding {
	case "":
	case Any:
		where.add(among("run_problems", scope, "kind != 'error'"))
	default:
		where.add(among("run_problems", scope, "kind = "+store.Quote(f.Finding)))
	}
	if f.Problem != "" {
		where.add(among("run_problems", scope, "problem_id = "+store.Quote(f.Problem)))
	}
	if f.Resource != "" {
		where.add(among("run_events", scope, f.resourceMatches()))
	}
	if f.Text != "" {
		where.add("log_text LIKE lowerUTF8(" + store.Quote("%"+likeLiteral.Replace(f.Text)+"%") + ")")
	}
	where.also(f.Also)
	if f.Eventful {
		where.add("(status != 'unchanged' OR " + among("run_events", scope, "type NOT IN ('fallback', 'environment_switch')") + "\n    OR " + among("run_problems", scope, "impact != 'none'") + ")")
	}
	return where
}

var likeLiteral = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// from names the table for a search of the logs, because their index is on a column that the view lacks.
func (f RunFilter) from() string {
	if f.Text != "" {
		return "FROM stored_runs FINAL"
	}
	return "FROM runs"
}

func (f RunFilter) resourceMatches() string {
	return "startsWith(type, 'resource_') AND positionCaseInsensitiveUTF8(subject, " + store.Quote(f.Resource) + ") > 0"
}

func (f RunFilter) lineMatches() string {
	return fmt.Sprintf("(positionCaseInsensitiveUTF8(message, %s) > 0 OR positionCaseInsensitiveUTF8(source, %[1]s) > 0)", store.Quote(f.Text))
}
