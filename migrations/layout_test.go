package migrations_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/testenv"
	"github.com/runtrail/runtrail/migrations"
)

// The tests' ClickHouse has no replication, so it can only parse these.
func TestEveryTableCanBeReplicatedAndSharded(t *testing.T) {
	url, _ := testenv.Database(t)
	db, err := store.Open(url, store.AnyDatabase)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rendered, err := migrations.Render(migrations.Layout{Cluster: "runs", Replicated: true})
	if err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(rendered, "*.sql")
	var replicated, distributed int
	for _, name := range names {
		content, _ := fs.ReadFile(rendered, name)
		for _, statement := range regexp.MustCompile(`(?s)CREATE TABLE.*?;\n`).FindAllString(string(content), -1) {
			var parsed string
			switch err := db.QueryRow(t.Context(), "SELECT formatQuerySingleLine("+store.Quote(statement)+")").Scan(&parsed); {
			case strings.Contains(parsed, "ENGINE = ReplicatedReplacingMergeTree('/clickhouse/tables/{shard}/{database}/{table}', '{replica}'"):
				replicated++
			case strings.Contains(parsed, "ENGINE = Distributed('runs'"):
				distributed++
			default:
				t.Errorf("%.60s is neither (%v)", statement, err)
			}
		}
	}
	if replicated == 0 || replicated != distributed {
		t.Errorf("%d tables are replicated, and %d distributed", replicated, distributed)
	}
}

func TestNoServerOfAClusterIsPassedOver(t *testing.T) {
	url, _ := testenv.Shards(t)
	refused := func(url, cluster, want string) {
		t.Helper()
		if _, err := migrations.Apply(t.Context(), url, migrations.Layout{Cluster: cluster}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(url, "", "would each get runs of their own")
	refused(url, "other", `there is no cluster "other"`)
	refused(testenv.SecondShard(url), testenv.ClusterName, "has 2 servers, and --clickhouse lists 1")
	refused(url+"?distributed_product_mode=deny", testenv.ClusterName, "distributed_product_mode = global")
}
