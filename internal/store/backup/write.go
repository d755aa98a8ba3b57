// Package backup copies the store into one file, and from there into any other store. The file
// is a zip, compressed with Zstandard: docs/formats.md describes it.
package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/runtrail/runtrail/internal/store"
)

const (
	version      = 1
	manifestName = "manifest.json"
	rowsSuffix   = ".rows"
	// rowsFormat, unlike Native, does not vary with the client's protocol.
	rowsFormat = "RowBinaryWithNamesAndTypes"
)

// Manifest says what a backup is.
type Manifest struct {
	Version       int       `json:"version"`
	SchemaVersion int64     `json:"schema_version"`
	TakenAt       time.Time `json:"taken_at"`
	// Runs were there when it began. It can have more.
	Runs uint64 `json:"runs"`
}

var errNeedsHTTP = errors.New("backups go over ClickHouse's HTTP interface: begin --clickhouse with http:// or https://")

// Write copies the store while it is in use.
func Write(ctx context.Context, db clickhouse.Conn, out io.Writer) error {
	manifest := Manifest{Version: version, TakenAt: time.Now().UTC().Truncate(time.Second)}
	err := db.QueryRow(ctx, "SELECT assumeNotNull((SELECT max(version_id) FROM schema_versions)), count() FROM stored_runs FINAL").
		Scan(&manifest.SchemaVersion, &manifest.Runs)
	if err != nil {
		return err
	}
	// The judge's mark comes first, so that it judges again what arrives meanwhile. Findings
	// come last, since ingest writes them ahead of their run.
	tables, err := store.Tables(ctx, db, "table != 'stored_passes', by_run, table = 'stored_findings'")
	if err != nil {
		return err
	}

	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor(zstd.WithEncoderConcurrency(1)))
	for _, t := range tables {
		if err := table(t).write(ctx, db, archive); errors.Is(err, clickhouse.ErrFormatNativeUnsupported) {
			return errNeedsHTTP
		} else if err != nil {
			return fmt.Errorf("back up %s: %w", t.Name, err)
		}
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(manifest), archive.Close())
}

type table store.Table

func (t table) write(ctx context.Context, db clickhouse.Conn, archive *zip.Writer) error {
	if !t.ByRun {
		return t.writePiece(ctx, db, archive, "all", "true")
	}
	days, err := store.Days(ctx, db, t.Name)
	if err != nil {
		return err
	}
	for _, day := range days {
		if err := t.writePiece(ctx, db, archive, day, store.OnDay(day)); err != nil {
			return err
		}
	}
	return nil
}

func (t table) writePiece(ctx context.Context, db clickhouse.Conn, archive *zip.Writer, name, condition string) error {
	rows, err := db.QueryFormat(ctx, rowsFormat, "SELECT * FROM "+t.Name+" FINAL WHERE "+condition+" SETTINGS max_threads = 1, max_block_size = 8192")
	if err != nil {
		return err
	}
	defer rows.Close()
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: t.Name + "/" + name + rowsSuffix, Method: zstd.ZipMethodWinZip, Modified: time.Now()})
	if err == nil {
		_, err = io.Copy(entry, rows)
	}
	return err
}
