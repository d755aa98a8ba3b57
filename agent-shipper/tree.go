package shipper

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	// settleTime is the coarsest grain of any file system's clock. A folder that
	// changed more recently can change again without its time showing it.
	settleTime = 2 * time.Second
	// retryInterval is how often a folder with an unreadable file is looked at again.
	retryInterval = 5 * time.Second
)

// folder follows a server's stored reports or facts, here and below. Puppet renames
// each file into place, which changes its folder's time, so a quiet folder costs one
// stat. Watching instead would meet the kernel's limits at a few thousand nodes,
// and would see nothing over NFS.
type folder struct {
	path     string
	format   *format
	children []*folder
	hasFiles bool
	// modified is the folder's time when it was last listed.
	modified time.Time
	// revisitAt, unless zero, is when to list it again even if it looks the same.
	revisitAt time.Time
	// sweepAt, unless zero, is when it may have a report to delete.
	sweepAt time.Time
}

// place is the key of the folder's ledger.
func (f *folder) place() string { return f.path + f.format.settings }

func (f *folder) isMissing() bool {
	_, err := os.Stat(f.path)
	return errors.Is(err, fs.ErrNotExist)
}

func (f *folder) poll(ctx context.Context, c *collector) error {
	err := f.visit(ctx, c)
	if unreadable, ok := errors.AsType[*unreadableFolder](err); ok {
		return fmt.Errorf("%s: %w", f.format.flag, withPermissionHint(unreadable.error))
	}
	return err
}

// unreadableFolder is a problem of one folder, which must not stop the others.
type unreadableFolder struct{ error }

func (f *folder) visit(ctx context.Context, c *collector) error {
	info, err := os.Stat(f.path)
	if err != nil {
		return &unreadableFolder{err}
	}
	if !info.ModTime().Equal(f.modified) || !f.revisitAt.IsZero() && time.Now().After(f.revisitAt) {
		if err := f.list(ctx, c, info.ModTime()); err != nil {
			return err
		}
	}
	for _, child := range f.children {
		err := child.visit(ctx, c)
		if unreadable, ok := errors.AsType[*unreadableFolder](err); ok {
			c.noteProblem(child.path, 0, unreadable.error)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) list(ctx context.Context, c *collector, modified time.Time) error {
	listedAt := time.Now()
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return &unreadableFolder{err}
	}
	known := make(map[string]*folder, len(f.children))
	for _, child := range f.children {
		known[child.path] = child
	}
	f.children = nil
	var files []inputFile
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		if entry.IsDir() {
			if known[path] == nil {
				known[path] = &folder{path: path, format: f.format}
			}
			f.children = append(f.children, known[path])
		} else if f.format.takes(entry.Name()) {
			if info, err := os.Stat(path); err == nil {
				files = append(files, inputFile{path, stampOf(info), f.format})
			} else if !errors.Is(err, fs.ErrNotExist) {
				return &unreadableFolder{err}
			}
		}
	}
	c.forgetProblem(f.path)

	complete, err := c.collect(ctx, f.place(), files)
	if err != nil {
		return err
	}
	if f.modified, f.revisitAt, f.hasFiles = modified, (time.Time{}), len(files) > 0; f.hasFiles {
		f.sweepAt = listedAt
	}
	if listedAt.Sub(modified).Abs() < settleTime {
		f.revisitAt = listedAt
	} else if !complete {
		f.revisitAt = listedAt.Add(retryInterval)
	}
	return nil
}
