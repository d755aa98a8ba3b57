package backup

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/klauspost/compress/zstd"

	"github.com/runtrail/runtrail/internal/base/durable"
	"github.com/runtrail/runtrail/internal/base/human"
)

// File is a backup that has been found whole.
type File struct {
	Manifest
	archive *zip.ReadCloser
}

// Save leaves an earlier file at path as it is, unless content is a whole backup.
func Save(path string, content io.Reader) (Manifest, error) {
	partial := path + ".partial"
	defer os.RemoveAll(partial)
	if err := durable.Write(partial, content); err != nil {
		return Manifest{}, err
	}
	manifest, err := inspect(partial)
	if err != nil {
		return manifest, fmt.Errorf("%w; the server's log says why", err)
	}
	if manifest.Runs == 0 { // Otherwise a nightly backup of a lost store would replace the last good one.
		if earlier, _ := inspect(path); earlier.Runs > 0 {
			return manifest, fmt.Errorf("the server has no runs, so %s, which has %s, is left as it is: restore it, or name another file", path, human.Count(earlier.Runs, "run"))
		}
	}
	return manifest, os.Rename(partial, path)
}

func inspect(path string) (Manifest, error) {
	file, err := Open(path)
	if err != nil {
		return Manifest{}, err
	}
	file.Close()
	return file.Manifest, nil
}

// Open reads all of it, so that damage shows before anything is restored.
func Open(path string) (*File, error) {
	archive, err := zip.OpenReader(path)
	if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s is cut off, or is no backup of Runtrail's", path)
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	f := &File{archive: archive}
	if err := f.check(); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) check() error {
	content, err := fs.ReadFile(f.archive, manifestName)
	if err != nil || json.Unmarshal(content, &f.Manifest) != nil {
		return errors.New("it has no readable " + manifestName + ", so it is no backup of Runtrail's")
	}
	if f.Version != version {
		return fmt.Errorf("it has version %d and this Runtrail knows only %d: restore it with the newer Runtrail that wrote it", f.Version, version)
	}
	return f.eachPiece(func(_ string, rows io.Reader) error {
		if _, err := io.Copy(io.Discard, rows); err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		return nil
	})
}

var pieceName = regexp.MustCompile(`^(stored_[a-z_]+)/[\w-]+` + regexp.QuoteMeta(rowsSuffix) + `$`)

func (f *File) eachPiece(visit func(table string, rows io.Reader) error) error {
	for _, entry := range f.archive.File {
		match := pieceName.FindStringSubmatch(entry.Name)
		if match == nil {
			continue
		}
		rows, err := entry.Open()
		if err == nil {
			err = errors.Join(visit(match[1], rows), rows.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}

// Close lets go of the file.
func (f *File) Close() { _ = f.archive.Close() }
