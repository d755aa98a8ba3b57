package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runtrail/runtrail/internal/store"
)

// markTable is there while a restore is not finished. Its comment is the backup's time.
const markTable = "unfinished_restore"

// Restore needs a database at the backup's schema version. Repeating it is safe, since the tables merge duplicate rows.
func (f *File) Restore(ctx context.Context, db clickhouse.Conn) error {
	err := db.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+markTable+" (unused UInt8) ENGINE = MergeTree ORDER BY tuple() COMMENT "+store.Quote(f.mark()))
	if err != nil {
		return err
	}
	err = f.eachPiece(func(table string, rows io.Reader) error { return store.InsertEncoded(ctx, db, table, rowsFormat, rows) })
	if errors.Is(err, clickhouse.ErrFormatNativeUnsupported) {
		return errNeedsHTTP
	} else if err != nil {
		return fmt.Errorf("%w; that store is incomplete until you restore this backup again", err)
	}
	return db.Exec(ctx, "DROP TABLE "+markTable+" SYNC")
}

func (f *File) mark() string { return f.TakenAt.UTC().Format(time.RFC3339) }

// Finishes reports whether err, from [CheckWhole], is about a restore of this backup.
func (f *File) Finishes(err error) bool { return errors.Is(err, unfinished(f.mark())) }

// CheckWhole refuses a database that has only a part of a backup. It need not exist yet.
func CheckWhole(ctx context.Context, url string) error {
	options, err := store.ParseURL(url)
	if err != nil {
		return err
	}
	db, err := store.Open(url, store.AnyDatabase)
	if err != nil {
		return err
	}
	defer db.Close()
	var mark string
	err = db.QueryRow(ctx, "SELECT max(comment) FROM system.tables WHERE database = ? AND name = ?", options.Auth.Database, markTable).Scan(&mark)
	if err != nil {
		return fmt.Errorf("ask ClickHouse for its tables: %w", err)
	}
	if mark != "" {
		return unfinished(mark)
	}
	return nil
}

type unfinished string

func (mark unfinished) Error() string {
	return "the store has only a part of the backup of " + string(mark) + ", because its restore did not finish: restore that backup again, or remove the store"
}
