package chdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
	"github.com/runtrail/runtrail/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string, log *testenv.Output) (*chdb.Engine, clickhouse.Conn) {
	t.Helper()
	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: dir, Log: log.Logger()})
	must(t, err)
	t.Cleanup(engine.Close)
	db, err := store.Open(engine.WriterURL("default"))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return engine, db
}

// A part of three rows or more gets two files for each column here. They take 3 MiB, for which the engine reserves 1.
func TestAWriteThatMeetsAFullDiskLosesNothing(t *testing.T) {
	disk, log, ctx := testenv.NewDisk(t, "32m"), testenv.NewOutput(t), t.Context()
	engine, db := start(t, string(disk), log)
	var columns strings.Builder
	for i := range 400 {
		fmt.Fprintf(&columns, ", c%d UInt8 DEFAULT 1", i)
	}
	must(t, db.Exec(ctx, "CREATE DATABASE kept"))
	must(t, db.Exec(ctx, "CREATE TABLE kept.t (n UInt64"+columns.String()+") ENGINE = MergeTree ORDER BY n "+
		"SETTINGS min_rows_for_wide_part = 3, min_bytes_for_wide_part = 0, max_bytes_to_merge_at_max_space_in_pool = 0"))
	for range 2 {
		must(t, engine.Confirmed(db).Exec(ctx, "INSERT INTO kept.t (n) VALUES (1), (2)"))
	}
	nearlyFull := func(write func()) {
		room := filepath.Join(string(disk), "room")
		must(t, os.WriteFile(room, make([]byte, 2<<20), 0o600))
		defer disk.Fill(t)()
		must(t, os.Remove(room))
		write()
	}
	expectTheRowsAfter := func(what string) {
		t.Helper()
		testenv.Eventually(t, "the four rows are whole after "+what, func() bool {
			var rows, sum uint64
			return db.QueryRow(ctx, "SELECT count(), sum(arraySum([* APPLY toUInt64])) FROM kept.t").Scan(&rows, &sum) == nil && rows == 4 && sum == 1606
		})
	}
	expectTheRowsAfter("their inserts")

	nearlyFull(func() {
		rows := []*struct {
			N uint64 `ch:"n"`
		}{{1}, {2}, {3}}
		if err := store.Insert(ctx, engine.Confirmed(db), "kept.t (n)", rows); err == nil || !strings.Contains(err.Error(), "a write to its disk failed") {
			t.Errorf("the insert: got %v", err)
		}
	})
	expectTheRowsAfter("an insert")

	merge := func() {
		failures := func() int { return strings.Count(log.String(), "a write to its disk failed") }
		before := failures()
		if err := db.Exec(ctx, "OPTIMIZE TABLE kept.t FINAL"); err != nil { // The regular check can come ahead of the answer.
			testenv.Eventually(t, "a failed write explains "+err.Error(), func() bool { return failures() > before })
		}
	}
	nearlyFull(merge)
	expectTheRowsAfter("a merge")

	nearlyFull(func() {
		merge()
		engine.Close()
	})
	_, db = start(t, string(disk), log)
	expectTheRowsAfter("a merge just before a stop")
}
