package query

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/runtrail/runtrail/internal/run"
	"github.com/runtrail/runtrail/internal/store"
)

// This file spells the parts of statements. All text goes in through store.Quote.

// runKey is the sorting key, by which a run is found far sooner than by its id.
const runKey = "(certname, started_second, transaction_hash)"

type conditions []string

func (c *conditions) add(terms ...string) { *c = append(slices.Clip(*c), terms...) }

// with adds a condition in which %s is the text, unless that is empty.
func (c *conditions) with(format, text string) {
	if text != "" {
		c.add(fmt.Sprintf(format, store.Quote(text)))
	}
}

// like adds a condition in which %s is a pattern, and that must hold for one of them, unless there are none.
func (c *conditions) like(format string, patterns []string) {
	var terms []string
	for _, pattern := range patterns {
		terms = append(terms, fmt.Sprintf(format, store.Quote(store.Like(pattern))))
	}
	c.anyOf(terms)
}

func (c *conditions) anyOf(terms []string) {
	if len(terms) > 0 {
		c.add("(" + strings.Join(terms, " OR ") + ")")
	}
}

// Condition narrows a list in a way that a filter's other fields cannot. The zero value lets all through.
type Condition struct{ sql string }

func (c *conditions) also(more Condition) {
	if more.sql != "" {
		c.add(more.sql)
	}
}

func (c conditions) where() string {
	if len(c) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(c, "\n  AND ")
}

func (c conditions) all() string { return strings.Join(append(conditions{"true"}, c...), " AND ") }

// among is true for the runs that have a row in a view.
func among(view string, scope conditions, terms ...string) string {
	scope.add(terms...)
	return runKey + " IN (\n    SELECT certname, started_second, transaction_hash FROM " + view + "\n    WHERE " + strings.Join(scope, " AND ") + ")"
}

func isOneOf(ids ...run.ID) string {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = fmt.Sprintf("(%s, %s, %d)", store.Quote(id.Certname), store.Time(id.Second), id.Transaction)
	}
	return runKey + " IN [" + strings.Join(keys, ", ") + "]"
}

// stepStart counts steps from 1970, as the fallback_rate view does.
func stepStart(column string, step time.Duration) string {
	return fmt.Sprintf("toDateTime(intDiv(toUInt32(%s), %d) * %[2]d, 'UTC')", column, int(step.Seconds()))
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
