package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"text/template"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// Layout says how the tables are spread over servers. The zero value is one server.
type Layout struct {
	// Cluster names the one in ClickHouse's remote_servers over whose shards the nodes are spread.
	Cluster    string
	Replicated bool
}

func (l Layout) String() string {
	var flags []string
	if l.Cluster != "" {
		flags = append(flags, "--clickhouse-cluster "+l.Cluster)
	}
	if l.Replicated {
		flags = append(flags, "--clickhouse-replicated")
	}
	if len(flags) == 0 {
		return "one server"
	}
	return strings.Join(flags, " ")
}

// rows names the table that holds a server's own rows.
func (l Layout) rows(table string) string {
	if l.Cluster == "" {
		return table
	}
	return table + store.ShardSuffix
}

// replacing is the engine that keeps, of the rows with one key, that with the highest version, or else the last.
func (l Layout) replacing(version string) string {
	if !l.Replicated {
		return "ReplacingMergeTree(" + version + ")"
	}
	arguments := "'/clickhouse/tables/{shard}/{database}/{table}', '{replica}', " + version
	return "ReplicatedReplacingMergeTree(" + strings.TrimSuffix(arguments, ", ") + ")"
}

// byNode spreads a table so that all of a node's rows meet on one shard, where its duplicates collapse.
func (l Layout) byNode(table string) string { return l.distribute(table, "cityHash64(certname)") }

// onFirstShard is for a small table that is about the whole fleet.
func (l Layout) onFirstShard(table string) string { return l.distribute(table, "0") }

func (l Layout) distribute(table, key string) string {
	if l.Cluster == "" {
		return ""
	}
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s AS %s ENGINE = Distributed(%s, currentDatabase(), %[2]s, %[4]s);",
		table, l.rows(table), store.Quote(l.Cluster), key)
}

// copiesOf names a table, and in a cluster the one that holds a server's own rows, both of which a change must reach.
func (l Layout) copiesOf(table string) []string {
	return slices.Compact([]string{l.rows(table), table})
}

// render returns the files as they are for this layout.
func (l Layout) render() (fs.FS, error) {
	templates, err := template.New("").Funcs(template.FuncMap{
		"rows": l.rows, "replacing": l.replacing, "byNode": l.byNode, "onFirstShard": l.onFirstShard, "copiesOf": l.copiesOf,
		"runID": views.RunID,
	}).ParseFS(files, "*.sql")
	if err != nil {
		return nil, err
	}
	rendered := fstest.MapFS{}
	for _, name := range fileNames() {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, name, nil); err != nil {
			return nil, err
		}
		rendered[name] = &fstest.MapFile{Data: []byte(text.String())}
	}
	return rendered, nil
}

var clusterOfTable = regexp.MustCompile(`^Distributed\('([^']+)'`)

// readLayout goes by the table of runs, and reports whether there is one.
func readLayout(ctx context.Context, db *sql.DB) (l Layout, found bool, err error) {
	var engine string
	err = db.QueryRowContext(ctx, `
		SELECT maxIf(engine_full, name = 'stored_runs'), toBool(max(engine LIKE 'Replicated%'))
		FROM system.tables WHERE database = currentDatabase() AND name IN ('stored_runs', 'stored_runs_shard')`).Scan(&engine, &l.Replicated)
	if match := clusterOfTable.FindStringSubmatch(engine); match != nil {
		l.Cluster = match[1]
	}
	return l, engine != "", err
}

// checkCluster sees, among the rest, that no server is passed over by a migration or by the retention.
func (l Layout) checkCluster(ctx context.Context, db *sql.DB, listed int) error {
	switch {
	case l == Layout{} && listed > 1:
		return errors.New("--clickhouse lists several hosts, which would each get runs of their own: give runtrail migrate --clickhouse-cluster or --clickhouse-replicated")
	case l.Cluster == "":
		return nil
	}
	var (
		servers, shards int
		mode            string
	)
	err := db.QueryRowContext(ctx, "SELECT count(), uniqExact(shard_num), toString(getSetting('distributed_product_mode')) FROM system.clusters WHERE cluster = ?", l.Cluster).
		Scan(&servers, &shards, &mode)
	if err != nil {
		return fmt.Errorf("read the cluster %s: %w", l.Cluster, err)
	}
	switch {
	case servers == 0:
		return fmt.Errorf("there is no cluster %q in ClickHouse's remote_servers", l.Cluster)
	case servers > shards && !l.Replicated:
		return fmt.Errorf("the cluster %s has replicas, so it needs --clickhouse-replicated", l.Cluster)
	case mode != "global": // The views hold a node's runs against the whole fleet's.
		return errors.New("sharded tables need distributed_product_mode = global, in the profile of every user who reads them")
	case servers != listed:
		return fmt.Errorf("the cluster %s has %d servers, and --clickhouse lists %d: list them all, as in http://USER:PASSWORD@HOST1:8123,HOST2:8123/DATABASE",
			l.Cluster, servers, listed)
	}
	return nil
}
