// Package backup copies the store into one file, and from there into any other store. The file
// is a zip, compressed with Zstandard: docs/formats.md describes it.
package backup

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/binary"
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
	Runs          uint64    `json:"runs"`
}

var errNeedsHTTP = errors.New("backups go over ClickHouse's HTTP interface: begin --clickhouse with http:// or https://")

// Write copies the store while it is in use.
func Write(ctx context.Context, db clickhouse.Conn, out io.Writer) error {
	manifest := Manifest{Version: version, TakenAt: time.Now().UTC().Truncate(time.Second)}
	err := db.QueryRow(ctx, "SELECT max(version_id) FROM schema_versions").Scan(&manifest.SchemaVersion)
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
		switch rows, err := table(t).write(ctx, db, archive); {
		case errors.Is(err, clickhouse.ErrFormatNativeUnsupported):
			return errNeedsHTTP
		case err != nil:
			return fmt.Errorf("back up %s: %w", t.Name, err)
		case t.Name == "stored_runs":
			manifest.Runs = rows
		}
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(entry).Encode(manifest), archive.Close())
}

type table store.Table

// write returns how many rows it has written.
func (t table) write(ctx context.Context, db clickhouse.Conn, archive *zip.Writer) (rows uint64, err error) {
	if !t.ByRun {
		return t.writePiece(ctx, db, archive, "all", "true")
	}
	days, err := store.Days(ctx, db, t.Name)
	if err != nil {
		return 0, err
	}
	for _, day := range days {
		more, err := t.writePiece(ctx, db, archive, day, store.OnDay(day))
		if rows += more; err != nil {
			return 0, err
		}
	}
	return rows, nil
}

// writePiece asks for each row as a string of its own, so that it can count them. A second query would see another store.
func (t table) writePiece(ctx context.Context, db clickhouse.Conn, archive *zip.Writer, name, condition string) (uint64, error) {
	head, err := db.QueryFormat(ctx, rowsFormat, "SELECT * FROM "+t.Name+" LIMIT 0")
	if err != nil {
		return 0, err
	}
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: t.Name + "/" + name + rowsSuffix, Method: zstd.ZipMethodWinZip, Modified: time.Now()})
	if err == nil {
		_, err = io.Copy(entry, head)
	}
	if err := errors.Join(err, head.Close()); err != nil {
		return 0, err
	}
	rows, err := db.QueryFormat(ctx, "RowBinary",
		"SELECT formatRowNoNewline('RowBinary', *) FROM "+t.Name+" FINAL WHERE "+condition+" SETTINGS max_threads = 1, max_block_size = 8192")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	return copyStrings(entry, rows)
}

// copyStrings takes strings that each have their length before them.
func copyStrings(out io.Writer, in io.Reader) (count uint64, err error) {
	from, to := bufio.NewReader(in), bufio.NewWriterSize(out, 64<<10)
	for ; ; count++ {
		length, err := binary.ReadUvarint(from)
		if errors.Is(err, io.EOF) {
			return count, to.Flush()
		} else if err == nil {
			_, err = io.CopyN(to, from, int64(length))
		}
		if err != nil {
			return count, err
		}
	}
}
