package migrations

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/runtrail/runtrail/internal/base/human"
	"github.com/runtrail/runtrail/internal/store"
	"github.com/runtrail/runtrail/migrations/views"
)

// This file keeps the database's views as package views has them.

// viewMark begins the comment of a view of Runtrail's, which goes on with [views.Digest].
const viewMark = "Runtrail's views "

// readViews returns the names of the views that are this release's, and of those that another release made.
func readViews(ctx context.Context, db *sql.DB) (current, others []string, err error) {
	err = db.QueryRowContext(ctx, `
		SELECT groupArrayIf(name, comment = ?), groupArrayIf(name, comment != ?) FROM system.tables
		WHERE database = currentDatabase() AND engine = 'View' AND startsWith(comment, ?)`,
		viewMark+views.Digest(), viewMark+views.Digest(), viewMark).Scan(&current, &others)
	if err != nil {
		err = fmt.Errorf("list the views: %w", err)
	}
	return current, others, err
}

var viewRead = regexp.MustCompile(`(?:FROM|JOIN) (\w+)`)

// installViews replaces them all when any has changed, because ClickHouse fixes a view's columns from those that it reads.
// It goes on where an interrupted start left off.
func installViews(ctx context.Context, db *sql.DB) error {
	done, others, err := readViews(ctx, db)
	if err != nil {
		return err
	}
	var install func(name string) error
	install = func(name string) error {
		i := slices.IndexFunc(views.All(), func(v views.View) bool { return v.Name == name })
		if i < 0 || slices.Contains(done, name) {
			return nil
		}
		done = append(done, name)
		for _, read := range viewRead.FindAllStringSubmatch(views.All()[i].SQL, -1) {
			if err := install(read[1]); err != nil {
				return err
			}
		}
		return replaceView(ctx, db, views.All()[i])
	}
	for _, view := range views.All() {
		if err := install(view.Name); err != nil {
			return err
		}
	}
	for _, name := range others {
		if !slices.Contains(done, name) {
			if _, err := db.ExecContext(ctx, "DROP VIEW IF EXISTS "+name); err != nil {
				return fmt.Errorf("drop the view %s: %w", name, err)
			}
		}
	}
	return nil
}

// replaceView marks the view last. It gives the columns their comments, for DESCRIBE and other
// SQL clients, but ClickHouse keeps no columns for a view that has parameters.
func replaceView(ctx context.Context, db *sql.DB, view views.View) error {
	create, mark := "CREATE OR REPLACE VIEW "+view.Name+" AS (\n"+view.SQL+"\n)", " COMMENT "+store.Quote(viewMark+views.Digest())
	statements := []string{create + mark}
	if len(view.Parameters) == 0 {
		var comments strings.Builder
		for _, column := range view.Columns {
			fmt.Fprintf(&comments, " COMMENT COLUMN `%s` %s,", column.Name, store.Quote(human.WithoutMarkdown(column.About)))
		}
		statements = []string{create, "ALTER TABLE " + view.Name + comments.String() + " MODIFY" + mark}
	}
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("make the view %s: %w", view.Name, err)
		}
	}
	return nil
}
