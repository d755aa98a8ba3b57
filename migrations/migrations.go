// Package migrations holds Runtrail's ClickHouse tables as numbered SQL files, which are templates of
// the [Layout], and installs the views of package views over them. The first six files also make views, which those replace.
//
// A released file is never edited. Every statement must be safe to repeat,
// because a file that was interrupted is run again from its top.
package migrations

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/pressly/goose/v3"

	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

//go:embed *.sql
var files embed.FS

func fileNames() []string {
	names, _ := fs.Glob(files, "*.sql") // The pattern is sound.
	return names
}

// Latest is the version of the schema that this release uses.
func Latest() int64 { return int64(len(fileNames())) }

// Apply brings the database up to date on each server that the ClickHouse URL lists, and creates
// it if need be. It refuses one that a newer Runtrail has migrated. The zero layout stands for the
// one that the database has.
func Apply(ctx context.Context, url string, layout Layout) (Layout, error) {
	return ApplyUpTo(ctx, url, layout, Latest())
}

// ApplyUpTo is [Apply] for an earlier version, such as that of a backup.
func ApplyUpTo(ctx context.Context, url string, layout Layout, version int64) (Layout, error) {
	options, err := store.ParseURL(url)
	if err != nil {
		return layout, err
	}
	for _, host := range options.Addr {
		server := *options
		store.Only(host)(&server)
		if err := createDatabase(ctx, server); err != nil {
			return layout, fmt.Errorf("prepare database %s in ClickHouse at %s: %w", server.Auth.Database, host, err)
		}
		db := clickhouse.OpenDB(&server)
		err := migrate(ctx, db, &layout, len(options.Addr), version)
		if _ = db.Close(); err != nil {
			return layout, fmt.Errorf("ClickHouse at %s: %w", host, err)
		}
	}
	return layout, nil
}

func migrate(ctx context.Context, db *sql.DB, layout *Layout, servers int, version int64) error {
	if _, err := currentVersion(ctx, db); err != nil {
		return err
	}
	switch made, found, err := readLayout(ctx, db); {
	case err != nil:
		return err
	case found && *layout != Layout{} && *layout != made:
		return fmt.Errorf("its tables were made for %s: to change that, restore a backup into a new database", made)
	case found:
		*layout = made
	}
	if err := layout.checkCluster(ctx, db, servers); err != nil {
		return err
	}
	if err := createVersionTable(ctx, db); err != nil {
		return fmt.Errorf("create the table of the schema's versions: %w", err)
	}
	rendered, err := layout.render()
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectClickHouse, db, rendered, goose.WithTableName("schema_versions"))
	if err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate the schema: %w", err)
	}
	if version < Latest() {
		return nil
	}
	return installViews(ctx, db)
}

// Schema is what a database has. Its version is 0 if there is nothing yet.
type Schema struct {
	Version int64
	Layout
	// OtherViews means that another release made its views.
	OtherViews bool
}

// Read changes nothing, and returns the oldest schema among the servers that answer. It refuses one that is newer than this release.
func Read(ctx context.Context, url string) (oldest Schema, err error) {
	options, err := store.ParseURL(url)
	if err != nil {
		return oldest, err
	}
	var found []Schema
	for _, host := range options.Addr {
		server := *options
		store.Only(host)(&server)
		var s Schema
		if s, err = read(ctx, &server, len(options.Addr)); err == nil {
			found = append(found, s)
		} else if !store.IsUnreachable(err) {
			return oldest, err
		}
	}
	if len(found) == 0 {
		return oldest, err
	}
	oldest = slices.MinFunc(found, func(a, b Schema) int { return cmp.Compare(a.Version, b.Version) })
	oldest.OtherViews = slices.ContainsFunc(found, func(s Schema) bool { return s.OtherViews })
	return oldest, nil
}

func read(ctx context.Context, server *clickhouse.Options, servers int) (s Schema, err error) {
	db := clickhouse.OpenDB(server)
	defer db.Close()
	if s.Version, err = currentVersion(ctx, db); s.Version == 0 {
		return s, err
	}
	if s.Layout, _, err = readLayout(ctx, db); err != nil {
		return s, err
	}
	current, _, err := readViews(ctx, db)
	if s.OtherViews = len(current) < len(views.All()); err != nil {
		return s, err
	}
	return s, s.checkCluster(ctx, db, servers)
}

// Check returns the layout of a database that is up to date, and refuses any other.
func Check(ctx context.Context, url string) (Layout, error) {
	s, err := Read(ctx, url)
	if err == nil && s.Version < Latest() {
		err = fmt.Errorf("the database has schema version %d, and this Runtrail needs %d: run runtrail migrate", s.Version, Latest())
	} else if err == nil && s.OtherViews {
		err = errors.New("the database has the views of another release: run runtrail migrate")
	}
	return s.Layout, err
}

func currentVersion(ctx context.Context, db *sql.DB) (version int64, err error) {
	err = db.QueryRowContext(ctx, "SELECT max(version_id) FROM schema_versions").Scan(&version)
	switch {
	case store.HasCode(err, store.UnknownDatabase, store.UnknownTable):
		return 0, nil
	case err != nil:
		return 0, fmt.Errorf("read the schema's version: %w", err)
	case version > Latest():
		return 0, fmt.Errorf("the data has schema version %d and this Runtrail knows only %d: run the newer Runtrail that wrote it", version, Latest())
	}
	return version, nil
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
