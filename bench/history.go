package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/internal/store/chdb"
)

const (
	seedNodes   = 1000
	seedReports = seedNodes * int(24*time.Hour/runInterval)
	// nodesPerCopy bounds the memory of an insert, to about 4 GB.
	nodesPerCopy = 10 * seedNodes
)

var (
	//go:embed copy_runs.sql
	copyRunsSQL string
	//go:embed copy_findings.sql
	copyFindingsSQL string
)

// makeHistory stores one day of a small fleet the usual way, and multiplies that inside ClickHouse.
func (s site) makeHistory(ctx context.Context, data string, nodes, days int) error {
	f, err := newFleet(seedNodes, seedReports)
	if err != nil {
		return err
	}
	server, err := s.serve(ctx, data, "--rules-interval=0")
	if err != nil {
		return err
	}
	progress("storing a day of %d nodes", seedNodes)
	if err := errors.Join(storeAll(ctx, server, f.reports(0, seedReports)), server.stop()); err != nil {
		return err
	}

	engine, err := chdb.Start(ctx, chdb.Options{Dir: filepath.Join(data, "clickhouse"), Log: slog.Default()})
	if err != nil {
		return err
	}
	defer engine.Close()
	db, err := store.Open(engine.WriterURL(store.DefaultDatabase), store.Patient)
	if err != nil {
		return err
	}
	defer db.Close()
	progress("multiplying it")
	if err := multiply(ctx, db, f.start, nodes, days); err != nil {
		return err
	}
	progress("merging")
	return execAll(ctx, db,
		"OPTIMIZE TABLE stored_runs FINAL SETTINGS optimize_skip_merged_partitions = 1",
		"OPTIMIZE TABLE stored_findings FINAL SETTINGS optimize_skip_merged_partitions = 1")
}

func multiply(ctx context.Context, db clickhouse.Conn, seedStart time.Time, nodes, days int) error {
	err := execAll(ctx, db,
		"CREATE TABLE seed_runs ENGINE = Memory AS SELECT * FROM stored_runs FINAL",
		"CREATE TABLE seed_findings ENGINE = Memory AS SELECT * FROM stored_findings FINAL WHERE NOT compared",
		fmt.Sprintf(`INSERT INTO stored_labels (certname, name, value, collected_at, stored_at)
			SELECT format('node{}.example.test', leftPad(toString(number), 6, '0')), label.1, label.2, now(), now() FROM numbers(%d)
			ARRAY JOIN [
				('os.family', ['Debian', 'RedHat'][number %% 3 %% 2 + 1]), ('os.name', ['Debian', 'Rocky', 'Ubuntu'][number %% 3 + 1]),
				('os.release.major', ['12', '9', '24.04'][number %% 3 + 1]),
				('role', 'role' || toString(number %% 41)), ('datacenter', 'dc' || toString(number %% 5))] AS label`, nodes))
	if err != nil {
		return err
	}
	if err := emptyRunsAndVerdicts(ctx, db); err != nil {
		return err
	}
	var copies []string
	for day := seedStart.AddDate(0, 0, 1-days).Truncate(24 * time.Hour); day.Before(time.Now()); day = day.AddDate(0, 0, 1) {
		for first := 0; first < nodes; first += nodesPerCopy {
			copies = append(copies, fmt.Sprintf(copiesSQL, day.Format(time.DateOnly), days-1, first, min(first+nodesPerCopy, nodes), seedNodes))
		}
	}
	err = share(ctx, 2, copies, func(ctx context.Context, with string) error {
		return execAll(ctx, db, strings.Replace(copyRunsSQL, "COPIES", with, 1), strings.Replace(copyFindingsSQL, "COPIES", with, 1))
	})
	return errors.Join(err, execAll(ctx, db, "DROP TABLE seed_runs", "DROP TABLE seed_findings"))
}

// emptyRunsAndVerdicts names no table that it empties, since each release's judge keeps its own.
func emptyRunsAndVerdicts(ctx context.Context, db clickhouse.Conn) error {
	var statements []string
	err := db.QueryRow(ctx, `SELECT groupArray('TRUNCATE ' || name) FROM system.tables
		WHERE database = currentDatabase() AND startsWith(name, 'stored_') AND endsWith(engine, 'MergeTree')
			AND name NOT IN ('stored_labels', 'stored_policy')`).Scan(&statements)
	if err != nil {
		return err
	}
	return execAll(ctx, db, statements...)
}

// copiesSQL picks the seed's rows that fall on one UTC day, which so becomes one part. Each day has its troubles on other nodes.
const copiesSQL = `WITH
	toDate(seed.started_second) - toDate('%s') AS days_back, toIntervalDay(days_back) AS back, days_back BETWEEN 0 AND %d AS wanted,
	arrayJoin(range(%d, %d, %d)) AS first_node,
	format('node{}.example.test', leftPad(toString(first_node + (toUInt32(substring(seed.certname, 5, 6)) + 37 * days_back) %% %[5]d), 6, '0')) AS node,
	if(seed.code_commit = '' OR days_back = 0, seed.code_commit, lower(left(hex(cityHash64(seed.code_commit, days_back)), 7))) AS commit`

func execAll(ctx context.Context, db clickhouse.Conn, statements ...string) error {
	for _, statement := range statements {
		if err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
