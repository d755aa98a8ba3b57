// Package migrations holds Runtrail's ClickHouse schema as numbered SQL files.
//
// A released file is never edited. Every statement must be safe to repeat,
// because a file that was interrupted is run again from its top.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/pressly/goose/v3"

	"github.com/runtrail/runtrail/internal/manual"
	"github.com/runtrail/runtrail/internal/store"
)

//go:embed *.sql
var files embed.FS

// Apply creates the database that the ClickHouse URL names, if need be, and
// brings it up to date. It refuses one that a newer Runtrail has migrated.
func Apply(ctx context.Context, url string) error {
	options, err := store.ParseURL(url)
	if err != nil {
		return err
	}
	if err := createDatabase(ctx, *options); err != nil {
		return fmt.Errorf("prepare database %s in ClickHouse at %s: %w", options.Auth.Database, options.Addr[0], err)
	}
	db := clickhouse.OpenDB(options)
	defer db.Close()
	if err := createVersionTable(ctx, db); err != nil {
		return fmt.Errorf("create the table of the schema's versions: %w", err)
	}
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, files, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("read the schema's version: %w", err)
	}
	if current > latest {
		return fmt.Errorf("the data has schema version %d and this Runtrail knows only %d: run the newer Runtrail that wrote it", current, latest)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the schema: %w", err)
	}
	return commentColumns(ctx, db)
}

// createVersionTable does what goose would, but can be repeated: goose never mends a table that a crash left without its first row.
func createVersionTable(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS schema_versions (version_id Int64, is_applied UInt8, date Date DEFAULT now(), tstamp DateTime DEFAULT now())
		ENGINE = MergeTree ORDER BY version_id SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1`)
	if err == nil {
		_, err = db.ExecContext(ctx, "INSERT INTO schema_versions (version_id, is_applied) SELECT 0, 1 WHERE (SELECT count() FROM schema_versions) = 0")
	}
	return err
}

// commentColumns copies the manual's words into the views, for DESCRIBE and other SQL
// clients. ClickHouse keeps no columns for a view that has parameters.
func commentColumns(ctx context.Context, db *sql.DB) error {
	for _, view := range manual.Views() {
		if view.Parameters != "" {
			continue
		}
		var changes []string
		for _, column := range view.Columns {
			changes = append(changes, fmt.Sprintf("COMMENT COLUMN `%s` %s", column.Name, store.Quote(column.Comment)))
		}
		if _, err := db.ExecContext(ctx, "ALTER TABLE "+view.Name+" "+strings.Join(changes, ", ")); err != nil {
			return fmt.Errorf("comment on the columns of %s: %w", view.Name, err)
		}
	}
	return nil
}

// createDatabase looks first, so that a user without the right to create one can
// use one made for it.
func createDatabase(ctx context.Context, options clickhouse.Options) error {
	name := options.Auth.Database
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return err
	}
	defer conn.Close()
	var found uint64
	if err := conn.QueryRow(ctx, "SELECT count() FROM system.databases WHERE name = ?", name).Scan(&found); err != nil || found > 0 {
		return err
	}
	quoted := strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name)
	return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+quoted+"`")
}
