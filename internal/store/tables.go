package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Table is one that holds Runtrail's data.
type Table struct {
	Name   string `ch:"name"`
	ByNode bool   `ch:"by_node"`
	// ByRun means that its rows belong to runs, and so to days.
	ByRun bool `ch:"by_run"`
}

// Tables asks the store, so that none is forgotten. The order is in SQL, of table and the fields' columns.
func Tables(ctx context.Context, db clickhouse.Conn, order string) (tables []Table, err error) {
	err = db.Select(ctx, &tables, `
		SELECT table AS name, toBool(max(c.name = 'certname')) AS by_node, toBool(max(c.name = 'started_second')) AS by_run FROM system.columns AS c
		WHERE database = currentDatabase() AND startsWith(table, 'stored_') AND NOT endsWith(table, ?)
		GROUP BY table ORDER BY `+order+`, table`, ShardSuffix)
	return tables, err
}

// Days lists those on which a table has runs, oldest first.
func Days(ctx context.Context, db clickhouse.Conn, table string) (days []string, err error) {
	err = db.QueryRow(ctx, "SELECT arraySort(groupUniqArray(toString(day))) FROM (SELECT DISTINCT toDate(started_second) AS day FROM "+table+")").Scan(&days)
	return days, err
}

// OnDay is the condition for the rows of one of the [Days].
func OnDay(day string) string { return "toDate(started_second) = " + Quote(day) }

// Servers is for the statements that a Distributed table does not pass on, and that go to one server at a time.
type Servers struct {
	Pools   []clickhouse.Conn
	Sharded bool
}

// Local names the table that has a server's own rows.
func (s Servers) Local(table string) string {
	if s.Sharded {
		return table + ShardSuffix
	}
	return table
}
